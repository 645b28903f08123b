#!/bin/sh
# manual.sh NNREF: prints the man page. It is made from the command's own help, and so stays current.
set -eu
nnref=$1

verbatim() {
    echo .nf
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/^[.']/\\\\\\&&/"
    echo .fi
}

cat <<PAGE
.TH NNREF 1 "" "$("$nnref" --version)"
.SH NAME
nnref \\- find the layer in which a neural network back end goes wrong, and why
.SH SYNOPSIS
.B nnref
.I COMMAND
.RI [ ARGUMENTS ]
.SH COMMANDS
PAGE
for command in $("$nnref" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
    echo ".SS $command"
    "$nnref" "$command" --help | verbatim
done
cat <<PAGE
.SH EXIT STATUS
0 if all is sound, 1 if there are findings, 2 after trouble.
.SH ENVIRONMENT
.B NO_COLOR
turns colour off.
.SH SEE ALSO
The manual in share/doc/nnref.
PAGE

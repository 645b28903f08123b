# Bash completion for nnref. Commands and flags come from its own help.
_nnref() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
    if [ "$COMP_CWORD" -eq 1 ]; then
        choices=$("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help | sed -n 's/^  .\{4\}\(--[a-z-]*\).*/\1/p')
    elif [[ $previous =~ ^--[a-z-]+$ ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help |
            sed -n "s/^  .\{4\}$previous \([a-z0-9-]*|[a-z0-9|-]*\).*/\1/p" | tr '|' ' ')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _nnref nnref

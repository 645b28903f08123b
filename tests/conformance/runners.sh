#!/bin/bash
# The runners that come with nnref. ssh talks to an sshd of this script's on the loopback address,
# adb is a mock, and the phone's program runs on nnref's own libneuralnetworks.so. No phone is used.
. "$(dirname "$0")/common.sh"
here=$(realpath "$(dirname "$0")")
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
NNREF=$(realpath "$NNREF")
digit=(testdata/digits_int8.tflite -i testdata/images/4.png)
word="a b; \$(touch $WORK/owned) 'c' \"d\" * \\ \`id\`"

# hunted VERDICT FLAGS... -- RUNNER...
hunted() {
    rm -rf "$WORK/it's a \$ticket\\"
    "$NNREF" hunt -o "$WORK/it's a \$ticket\\" --threads 1 "${@:2}" >"$WORK/report" 2>"$WORK/notes" || true
    tail -n 1 "$WORK/report" | grep -Eq "$1" || { cat "$WORK/notes" "$WORK/report"; false; }
}

# A device that notes its first word, and dies on a pool if that word is `fragile`.
cat >"$WORK/the device" <<END
#!/bin/sh
printf %s "\$1" >"$WORK/word"
[ "\$1" = slow ] && { echo \$\$ >"$WORK/pid"; exec sleep 60; }
[ "\$1" = fragile ] && "$NNREF" info "\$2" | grep -q MAX_POOL && echo it broke && kill -SEGV \$\$
shift
exec "$NNREF" runner --threads 1 "\$@"
END
chmod +x "$WORK/the device"

# wraps WRAPPER...
wraps() {
    hunted '^PASS' "${digit[@]}" -- "$@" -- "$WORK/the device" "$word"
    [ "$(cat "$WORK/word")" = "$word" ] && [ ! -e "$WORK/owned" ]
    hunted '^FAIL: op 5 .*signal 11.*it broke.*\(crash\)' "${digit[@]}" -- "$@" -- "$WORK/the device" fragile
}

make -s BUILD="$BUILD" phone
mkdir "$WORK/bin" "$WORK/phone"
ln -s "$here/mock_adb" "$WORK/bin/adb"
export PHONE=$WORK/phone PATH=$WORK/bin:$PATH
wraps "$NNREF" adb -s mock-1
[ -z "$(ls "$PHONE")" ]
cp "$BUILD/nnref-nnapi" "$BUILD/libneuralnetworks.so" "$PHONE"
hunted '^PASS.*reproduces every bit' "${digit[@]}" -- \
    "$NNREF" adb -- /data/local/tmp/nnref-nnapi --device nnapi-reference
[[ $("$BUILD/nnref-nnapi" --device absent a b c 2>&1 || true) == *"there are nnapi-reference"* ]]
echo "adb, against a mock: words arrive as text, a crash is shrunk, and the phone is left clean"
[ -z "$QUICK" ] || exit 0

# ---- nnref-nnapi on published models, and on 64-bit Arm ----

for model in resnet8_{int8,f32} blazeface_{int8,f16} facemesh_f16 mobilenet_v2_uint8; do
    hunted '^PASS' "$SHARED/models/$model.tflite" --random 1 -- "$BUILD/nnref-nnapi" --device nnapi-reference
done
hunted 'NNAPI has no such operation.*\(refusal\)' "$SHARED/models/lstm_mnist_f32.tflite" --random 1 -- \
    "$BUILD/nnref-nnapi" --device nnapi-reference
cached opdiff1 "$PYTHON" "$SHARED/tools/op_differential.py" make "$CACHE/opdiff1" --seed 1
"$PYTHON" "$here/nnapi_runner.py" "$BUILD/nnref-nnapi" "$CACHE/opdiff1" "$WORK"

tools/setup.sh +gcc-aarch64-linux-gnu +libc6-dev-arm64-cross +qemu-user +openssh-server +openssh-client
arm=$BUILD/aarch64-phone
make -s BUILD="$arm" CC=aarch64-linux-gnu-gcc CFLAGS=-O0 SETUP=true NNAPI_LIBS= phone \
    NNAPI_OBJECTS="$(printf "$arm/obj/%s\n" bindings/nnapi/*.c tests/conformance/nnapi_without_dumps.c |
        sed '/nnapi\/dump/d; s/c$/o/' | xargs)"
hunted '^PASS.*reproduces every bit' "${digit[@]}" -- \
    qemu-aarch64 -L /usr/aarch64-linux-gnu "$arm/nnref-nnapi" --device nnapi-reference
echo "nnref-nnapi: six published models pass, and one under qemu-aarch64"

# ---- ssh ----

ssh-keygen -q -N '' -t ed25519 -f "$WORK/host_key"
ssh-keygen -q -N '' -t ed25519 -f "$WORK/key"
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
mkdir "$WORK/board"
cat >"$WORK/sshd_config" <<END
ListenAddress 127.0.0.1:$port
HostKey $WORK/host_key
AuthorizedKeysFile $WORK/key.pub
AuthenticationMethods publickey
PermitUserRC no
StrictModes no
PidFile none
SetEnv TMPDIR=$WORK/board HOME=$WORK/board
END
echo "[127.0.0.1]:$port $(cat "$WORK/host_key.pub")" >"$WORK/known_hosts"
cat >"$WORK/ssh_config" <<END
Host board
    HostName 127.0.0.1
    Port $port
    IdentityFile $WORK/key
    IdentitiesOnly yes
    IdentityAgent none
    UserKnownHostsFile $WORK/known_hosts
END
[ "$(id -u)" -ne 0 ] || mkdir -p /run/sshd # where root's sshd drops its privileges
/usr/sbin/sshd -D -f "$WORK/sshd_config" -E "$WORK/sshd.log" &
sshd=$!
trap 'kill $sshd; rm -rf "$WORK"' EXIT
for _ in {1..50}; do grep -qs listening "$WORK/sshd.log" || sleep 0.2; done

board=("$NNREF" ssh -F "$WORK/ssh_config" board)
wraps "${board[@]}"

"$PYTHON" -c 'import onnx, sys
onnx.save(onnx.load(sys.argv[1]), sys.argv[2], save_as_external_data=True, location="weights")' \
    "$SHARED/onnx/mnist-8/model.onnx" "$WORK/external.onnx"
hunted '^PASS' "$WORK/external.onnx" --random 1 -- "${board[@]}" -- "$NNREF" runner

"$NNREF" hunt "${digit[@]}" -o "$WORK/slow" --timeout 3 -- "${board[@]}" -- "$WORK/the device" slow \
    2>"$WORK/notes" || grep -q 'stopped after the --timeout' "$WORK/notes"
for _ in {1..50}; do [ -z "$(ls -A "$WORK/board")" ] || sleep 0.2; done
[ -z "$(ls -A "$WORK/board")" ] && ! grep -qs sleep "/proc/$(cat "$WORK/pid")/cmdline" || false
echo "ssh, on the loopback address: the same, with external weights; a hung runner ends on the board"

# The host's side of StorageLab: a target for each protocol, which it kills and restarts when the guest says so.
set -eo pipefail
disks=$(mktemp -d)
declare -A pid
trap 'kill "${pid[@]}" 2>/dev/null; rm -rf "$disks"' EXIT

# serve PROTOCOL ADAPTER [OPTION...]: returns once the target has printed its line for the guest.
serve() {
  local line=$LAB_SHARED/$1.line
  rm -f "$line"
  lab-java org.itapi.tools.Main disk "$disks/$1" --size 64M --protocol "$1" --adapter "$2" -a "$LAB_HOST" \
    --allow "$LAB_GUEST" "${@:3}" >"$line" &
  pid[$1]=$!
  until [[ -s $line ]]; do kill -0 $!; sleep 0.1; done
}

stop() {
  kill -9 "${pid[$1]}"
  wait "${pid[$1]}" 2>/dev/null || true
}

for protocol in srp iser nvme; do serve $protocol iwarp; done
lab-signal serving

for protocol in srp iser nvme; do
  lab-await "$protocol-load"
  # The load begins at 32 MiB, which is a hole until then.
  until ! cmp -s -i 32M:0 -n 1M "$disks/$protocol" /dev/zero; do sleep 0.01; done
  stop $protocol
  serve $protocol iwarp
done

lab-await detached
for protocol in srp iser nvme; do
  stop $protocol
  # The file itself must hold the file system that the guest made.
  e2fsck -fn "$disks/$protocol" >/dev/null 2>&1
  debugfs -R 'cat sample' "$disks/$protocol" 2>/dev/null | cmp - /bin/busybox
  echo "$protocol: the file holds the guest's ext4"
  serve $protocol iwarp --read-only
done
lab-signal read-only

lab-await rxe
stop nvme
serve nvme roce
lab-signal serving-roce
lab-await nvme-rxe-load
until [[ $disks/nvme -nt $LAB_SHARED/nvme-rxe-load ]]; do sleep 0.01; done
stop nvme
serve nvme roce
lab-await finished

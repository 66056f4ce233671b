# The guest's side of StorageLab: Linux's own initiators and tools on each of the host's disks.
set -eEo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"; dmesg | tail -40' ERR
shopt -s nullglob
declare -A disk

say() { echo "$* (${SECONDS} s)"; }
modprobe() { lab-modprobe "$@"; }

# expect PATTERN COMMAND...: the command succeeds, and prints a match.
expect() {
  local output
  output=$("${@:2}" 2>&1) && [[ $output =~ $1 ]] || { echo "'${*:2}' should print $1, but gave: $output"; return 1; }
}

# refused PATTERN COMMAND...: the command fails, and prints a match.
refused() {
  local output
  ! output=$("${@:2}" 2>&1) && [[ $output =~ $1 ]] || { echo "'${*:2}' should fail with $1, but gave: $output"; return 1; }
}

# Types the line that the target printed, with options for two queues and for a slow machine.
attach() {
  local line found=() tries=300
  line=$(<"$LAB_SHARED/$1.line")
  case $1 in
    srp) eval "${line/dest=/ch_count=2,dest=}" ;;
    iser) eval "$line" >/dev/null ;;
    nvme) eval "$line --nr-write-queues=1 --reconnect-delay=1 --keep-alive-tmo=30" ;;
  esac
  until [[ -b /dev/${found[0]##*/} ]]; do
    ((tries--))
    sleep 0.2
    case $1 in
      srp) found=(/sys/class/srp_host/host*/device/target*/*/block/*) ;;
      iser) found=(/sys/class/iscsi_session/session*/device/target*/*/block/*) ;;
      nvme) found=(/sys/block/nvme?n1) ;;
    esac
  done
  disk[$1]=/dev/${found[0]##*/}
}

detach() {
  case $1 in
    srp) echo 1 >/sys/class/srp_remote_ports/port-*/delete ;;
    iser) iscsiadm -m node -u >/dev/null && iscsiadm -m node -o delete ;;
    nvme) nvme disconnect-all ;;
  esac
}

identify() {
  local device=${disk[$1]}
  if [[ $1 == nvme ]]; then
    expect 'mn +: itapi RDMA disk' nvme id-ctrl "$device"
    expect 'nsze +: 0x20000' nvme id-ns "$device"
    expect 'uuid +: [0-9a-f-]{36}' nvme ns-descs "$device"
    expect 'media_errors[[:space:]]+: 0' nvme smart-log "$device"
    expect "traddr: +$LAB_HOST" nvme discover -t rdma -a "$LAB_HOST" -s 4420
    refused 'Out of Range' nvme read "$device" -s 131072 -c 0 -z 512
  else
    expect 'identification: itapi .*identification: RDMA disk' sg_inq "$device"
    expect 'Number of logical blocks=131072' sg_readcap -l "$device"
    expect 'NAA.*0x3[0-9a-f]{15}.*Maximum transfer length: 2048' sg_vpd -a "$device"
    refused 'out of range' sg_raw -r 512 "$device" 28 00 00 02 00 00 00 00 01 00
  fi
  [[ $1 != iser ]] || expect "$LAB_HOST:3260,1 iqn\." iscsiadm -m discovery -t sendtargets -p "$LAB_HOST" -I iser -o nonpersistent
  say "$1: identity and capacity"
}

# verify OFFSET SIZE BLOCK_SIZES JOB_OPTION...
verify() {
  expect 'err= 0' fio --thread --ioengine=libaio --direct=1 --iodepth=32 --rw=randwrite --verify=crc32c --verify_fatal=1 \
    --verify_state_save=0 --group_reporting --offset="$1" --size="$2" --bssplit="$3" "${@:4}"
}

survive_kill() {
  dmesg -C
  lab-signal "$2"
  verify 32m 4m 4k/70:16k/20:64k/10 --name="$1" --filename="${disk[$1]}"
  expect 'reconnect succeeded|detected conn error|Successfully reconnected' dmesg
  say "$1: verified across a kill"
}

reset() {
  case $1 in
    nvme) nvme reset "${disk[$1]%n1}" ;;
    *) sg_reset --no-escalate --device "${disk[$1]}" && expect 'reset' bash -c "sg_turs -v ${disk[$1]} || true" ;;
  esac
  say "$1: reset"
}

file_system() {
  mkfs.ext4 -q -F -b 4096 "${disk[$1]}"
  mount -t ext4 "${disk[$1]}" /tmp/mount
  cp /bin/busybox /tmp/mount/sample
  fstrim /tmp/mount
  umount /tmp/mount
  expect '12/[0-9]+ files' e2fsck -fn "${disk[$1]}"
  say "$1: ext4"
}

# open-iscsi and nvme-cli write to /etc, which is the host's.
mkdir -p /tmp/etc/{iscsi,nvme} /tmp/mount /run/lock
cp /etc/{passwd,group,ld.so.cache} /tmp/etc/
mount --bind /tmp/etc /etc
echo InitiatorName=iqn.2026-01.org.itapi:lab >/etc/iscsi/initiatorname.iscsi
printf 'node.conn[0].timeo.noop_out_%s\n' 'interval = 1' 'timeout = 60' >/etc/iscsi/iscsid.conf
echo nqn.2026-01.org.itapi:lab >/etc/nvme/hostnqn
echo 0b1e5c0d-0000-4000-8000-000000000001 >/etc/nvme/hostid
rdma link delete rxe0
lab-modprobe sd_mod sg ext4 ib_srp ib_iser
echo 1 >/sys/module/ib_srp/parameters/reconnect_delay
echo off >/sys/module/ib_srp/parameters/fast_io_fail_tmo
setsid iscsid -f &

protocols=(srp iser nvme)
lab-await serving
for protocol in "${protocols[@]}"; do
  attach "$protocol"
  identify "$protocol"
  jobs+=("--name=$protocol" "--filename=${disk[$protocol]}")
done
mixed=512/10:4k/40:12k/15:64k/20:260k/10:1m/5
verify 0 16m $mixed "${jobs[@]}"
say "all: fio"
refused '' grep -Ei 'error|timeout|abort|reconnect|WARNING' <(dmesg | grep -Ei 'srp|iser|connection[0-9]|nvme')
for protocol in "${protocols[@]}"; do survive_kill "$protocol" "$protocol-load"; done
for protocol in "${protocols[@]}"; do
  reset "$protocol"
  file_system "$protocol"
  detach "$protocol"
done
lab-signal detached

lab-await read-only
for protocol in "${protocols[@]}"; do
  attach "$protocol"
  expect '^1$' blockdev --getro "${disk[$protocol]}"
  expect '12/[0-9]+ files' e2fsck -fn "${disk[$protocol]}"
  detach "$protocol"
  say "$protocol: read-only"
done

rdma link delete siw0
rdma link add rxe1 type rxe netdev eth0
lab-signal rxe
lab-await serving-roce
attach nvme
identify nvme
verify 0 8m $mixed --name=nvme "--filename=${disk[nvme]}"
survive_kill nvme nvme-rxe-load
file_system nvme
detach nvme
say "nvme: rxe against roce"
lab-signal finished

# shellcheck shell=bash
# Throwaway Debian hosts that boot their own systemd. Each is this machine's file system under an
# overlay in memory, on a bridge with no way out, and none outlives the script that sources this.

checkout=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
packages=$checkout/orchestrator/target/packages
mysql_home=${XDG_CACHE_HOME:-$HOME/.cache}/baton/mysql-8.4
PATH=$PATH:/usr/sbin:/sbin

fail() { echo "FAILED: $*" >&2; exit 1; }
step() { printf '%4d s  %s\n' "$SECONDS" "$*"; }

# eventually COMMAND...: repeats it until it succeeds, for at most a minute.
eventually() {
  local deadline=$((SECONDS + 60))
  until "$@" >/dev/null 2>&1; do
    [ $SECONDS -lt $deadline ] || { "$@"; return; }
    sleep 0.2
  done
}

# The control groups that systemd keeps its units in, under either version of them.
own_cgroups() {
  local unified=/sys/fs/cgroup
  [ -f $unified/cgroup.controllers ] || unified+=/unified
  sed -n "s|^0::|$unified|p; s|^[0-9]*:name=systemd:|/sys/fs/cgroup/systemd|p" /proc/self/cgroup
}

# A container may have neither control groups of its own to give out nor overlay mounts.
can_boot() {
  for group in $(own_cgroups); do mkdir "$group/$BATON_HOSTS" && rmdir "$group/$BATON_HOSTS" || return; done
  unshare --mount sh -ec 'mount -t tmpfs none /run; cd /run; mkdir root upper work
    mount -t overlay -o lowerdir=/,upperdir=upper,workdir=work none root'
}

# isolate "$@": runs the calling script again, in namespaces of its own.
isolate() {
  if [ -z "${BATON_HOSTS:-}" ]; then
    [ "$(id -u)" = 0 ] || fail "the test hosts need root"
    command -v systemd-nspawn >/dev/null || fail "the test hosts need the package systemd-container"
    compgen -G "$packages/baton_*.deb" >/dev/null || fail "no package; run 'mvn package -DskipTests'"
    [ -x "$mysql_home/bin/mysqld" ] || fail "no MySQL in $mysql_home; run './baton demo' with no mysqld on the PATH"
    export BATON_HOSTS=baton-hosts-$$
    if ! obstacle=$(can_boot 2>&1); then
      echo "LEFT OUT: $0, as this machine cannot boot test hosts ($obstacle)" >&2
      exit
    fi
    trap 'sleep 1; for group in $(own_cgroups); do find "$group/$BATON_HOSTS" -type d -delete 2>/dev/null || true; done' EXIT
    unshare --net --mount --pid --fork --kill-child --mount-proc "$0" "$@" </dev/null
    exit
  fi
  mount -t tmpfs -o size=8g none /run
  ip link set lo up
  ip link add hosts up type bridge
  ip address add 192.0.2.1/24 dev hosts
}

# lay_out NAME: makes /run/hosts/NAME/root, with MySQL in /opt/mysql and no service enabled.
lay_out() {
  local host=/run/hosts/$1
  mkdir -p "$host"/{root,upper,work}
  mount -t overlay -o "lowerdir=/,upperdir=$host/upper,workdir=$host/work" none "$host/root"
  rm -rf "$host"/root/etc/{machine-id,fstab,systemd/system/*.wants,rc?.d/*,mysql,baton} \
    "$host"/root/var/lib/{mysql,baton,zookeeper/version-2,apt/lists/*,apt/periodic,man-db/auto-update} \
    "$host/root/usr/sbin/policy-rc.d"
  # So that apt takes its lists for fresh.
  touch "$host/root/var/lib/apt/lists"
  echo "$1" >"$host/root/etc/hostname"
  systemd-machine-id-setup --root "$host/root" 2>/dev/null
  mkdir -p "$host/root/opt/mysql"
  mount --bind -o ro "$mysql_home" "$host/root/opt/mysql"
}

# boot NAME ADDRESS
boot() {
  ip netns add "$1"
  ip link add "$1" master hosts up type veth peer name eth0 netns "$1"
  ip -n "$1" address add "$2/24" dev eth0
  ip -n "$1" link set eth0 up
  ip -n "$1" link set lo up
  (
    for group in $(own_cgroups); do
      mkdir -p "$group/$BATON_HOSTS/$1"
      echo 0 >"$group/$BATON_HOSTS/$1/cgroup.procs"
    done
    exec systemd-nspawn --quiet --boot --register=no --keep-unit --link-journal=no --resolv-conf=off --timezone=off \
      --capability=CAP_NET_ADMIN --network-namespace-path="/run/netns/$1" --machine "$1" --directory "/run/hosts/$1/root"
  ) >"/run/hosts/$1/console" 2>&1 &
  eventually pgrep -P $! -x systemd || fail "$1 did not boot: $(cat "/run/hosts/$1/console")"
  pgrep -P $! -x systemd >"/run/hosts/$1/pid"
}

booted() { on "$1" systemctl is-active multi-user.target; }

# on NAME COMMAND...
on() {
  nsenter --all --root --wd --target "$(cat "/run/hosts/$1/pid")" \
    env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin:/opt/mysql/bin "${@:2}"
}

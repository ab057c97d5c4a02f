# shellcheck shell=bash
# Three hosts for the script that sources this, as network namespaces on a bridge. The script starts
# again in namespaces of its own, so the machine's network is not touched and nothing is left behind.
if [[ ! ${BELAY_HAS_HOSTS-} ]]; then
    if ! unshare --map-root-user --net --mount true; then
        echo "This system does not allow the namespaces in which the hosts are made."
        printf '1 skipped\n0 passed, 0 failed\n'
        exit
    fi
    BELAY_HAS_HOSTS=1 exec unshare --map-root-user --net --mount bash "$0" "$@"
fi

make_hosts() {
    mount -t tmpfs none /run
    ip link add switch type bridge
    ip link set switch up
    for host in 0 1 2; do
        ip netns add "host$host"
        ip link add "port$host" master switch up type veth peer name eth0 netns "host$host"
        ip -n "host$host" address add "192.0.2.$((host + 1))/24" dev eth0
        ip -n "host$host" link set eth0 up
        ip -n "host$host" link set lo up
    done
}
make_hosts

# on HOST COMMAND...
on() {
    exec ip netns exec "host$1" "${@:2}"
}

#!/usr/bin/env bash
# Ranks on three hosts, two of them on the first. KILLS sets how often one is killed.
source "$(dirname "$0")/hosts.sh"
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

peer=$BELAY_PREFIX/tests/hccl/hccl_peer
hosts=(0 0 1 2) devices=(0 1 0 0)
export HCCL_SOCKET_IFNAME=eth

# start FILE STEPS [RANK...]
start() {
    local rank ranks=("${@:3}")
    ((${#ranks[@]})) || ranks=(0 1 2 3)
    for rank in "${ranks[@]}"; do
        on "${hosts[rank]}" "$peer" "$rank" 4 "${devices[rank]}" "$1" "$2" >"out$rank" 2>&1 &
        pids[rank]=$!
    done
    trap 'kill -KILL "${pids[@]}" 2>/dev/null || true' EXIT
}

# ends RANK STATUS TEXT
ends() {
    local status=0
    wait "${pids[$1]}" || status=$?
    assert_contains "$(cat "out$1")" "$3"
    assert_equal "$status" "$2"
}

all_are_ready() {
    [[ $(cat out? | grep -c ready) == 4 ]]
}

test_ranks_meet_by_root_info_and_are_clean() {
    BELAY_CHECK=1 start root 3
    for rank in 0 1 2 3; do ends $rank 0 "done"; done
}

test_ranks_meet_by_a_rank_table() {
    cat >table.json <<'END'
{"status": "completed", "version": "1.0", "server_list": [
  {"server_id": "192.0.2.1", "device": [{"device_id": "0", "rank_id": "0"}, {"device_id": "1", "rank_id": "1"}]},
  {"server_id": "192.0.2.2", "device": [{"device_id": "0", "rank_id": "2"}]},
  {"server_id": "192.0.2.3", "device": [{"device_id": "0", "rank_id": "3"}]}]}
END
    start table.json 3 3 2 1 0
    for rank in 0 1 2 3; do ends $rank 0 "done"; done
}

test_every_rank_learns_of_one_that_is_killed() {
    local round victim
    RANDOM=1
    for ((round = 0; round < ${KILLS:-3}; round++)); do
        rm -f root out?
        start root 0
        eventually all_are_ready
        victim=$(((round + 1) % 4))
        sleep "0.0$((RANDOM % 100))"
        kill -KILL "${pids[victim]}"
        for rank in 0 1 2 3; do
            ((rank == victim)) || ends $rank 1 "was killed"
            ((rank == victim)) || grep -Eq "rank $victim( \(process|, on another host)" "out$rank"
        done
    done
    for host in 0 1 2; do
        assert_equal "$(on $host ss --no-header --listening --tcp --unix)" ""
    done
}

test_every_rank_learns_of_a_cut_link() {
    start root 0
    eventually all_are_ready
    ip link set port2 nomaster
    for rank in 0 1 2; do ends $rank 1 "rank 3, on another host, has exited, was killed or cannot be reached"; done
    ends 3 1 "cannot be reached"
    ip link set port2 master switch
}

test_by_default_nothing_listens_on_the_network() {
    unset HCCL_SOCKET_IFNAME
    start root 1 0 2
    ends 2 1 "does not listen for others, because there neither HCCL_IF_IP nor HCCL_SOCKET_IFNAME is set"
    assert_equal "$(on 0 ss --no-header --listening --tcp --udp)" ""
}

test_a_wrong_token_is_refused_near_and_far() {
    start root 1 0
    eventually test -e root
    # Another token, under a checksum that is right.
    python3 - <<'END'
import struct
info = bytearray(open("root", "rb").read())
info[24] ^= 1
state = 0xCBF29CE484222325
for byte in info[8:336]:
    state = (state ^ byte) * 0x100000001B3 % 2**64
struct.pack_into("=Q", info, 0, state)
open("forged", "wb").write(info)
END
    start forged 1 1 2
    ends 1 1 "refused this rank's token"
    ends 2 1 "refused this rank's token"
    start root 1 1 2 3
    for rank in 0 1 2 3; do ends $rank 0 "done"; done
}

run_tests

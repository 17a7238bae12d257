"""A cable that delays each frame, between two new TAP devices: slow_link.py ONE OTHER MILLISECONDS

Many kernels come without netem.
"""
import collections
import fcntl
import os
import select
import struct
import sys
import time

TUNSETIFF, TAP_WITHOUT_HEADER = 0x400454CA, 0x1002


def tap(name):
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", name.encode(), TAP_WITHOUT_HEADER))
    return device


one, other, delay = tap(sys.argv[1]), tap(sys.argv[2]), float(sys.argv[3]) / 1000
far_end, under_way = {one: other, other: one}, collections.deque()
while True:
    wait = max(0, under_way[0][0] - time.monotonic()) if under_way else None
    for end in select.select(list(far_end), [], [], wait)[0]:
        under_way.append((time.monotonic() + delay, far_end[end], os.read(end, 65536)))
    while under_way and under_way[0][0] <= time.monotonic():
        _, end, frame = under_way.popleft()
        try:
            os.write(end, frame)
        except OSError:
            pass  # That end is not up yet.

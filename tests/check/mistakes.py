"""Mistakes made through ctypes, in the form that match_findings.py reads."""

import ctypes
import threading

acl = ctypes.CDLL("libascendcl.so")
acl_with_gil = ctypes.PyDLL("libascendcl.so")
libc = ctypes.CDLL(None)
size = ctypes.c_size_t(1 << 16)
stream, host, device = (ctypes.c_void_p() for _ in range(3))


def download(library=acl):
    assert not library.aclrtMemcpyAsync(host, size, device, size, 2, stream)


def finish():
    assert not acl.aclrtSynchronizeStream(stream)


def read_by_the_interpreter():
    """host-race: the host reads"""
    for _ in range(20):
        download(acl_with_gil)  # shown
        words[0]  # shown
        finish()


def 读取_on_another_line():
    """host-race: the host reads"""
    download()  # shown
    words[1]  # shown
    finish()


def written_without_the_gil():
    """host-race: the host writes"""
    download()  # shown
    libc.memset(host, 1, size)  # shown
    finish()


def read_on_a_native_thread():
    """host-race: from a helper thread"""
    thread = ctypes.c_ulong()
    download()  # shown
    libc.pthread_create(ctypes.byref(thread), None, libc.strlen, host) or libc.pthread_join(thread, None)  # fmt: skip # noqa: E501 # shown
    finish()


def race_in_a_generator():
    """race: blocking copies"""
    yield download()  # shown
    yield acl.aclrtMemcpy(device, size, bytes(size.value), size, 1)  # shown
    finish()


def work():
    acl.aclrtSetDevice(0)
    list(race_in_a_generator())


assert not acl.aclInit(None) and not acl.aclrtSetDevice(0)
acl.aclrtCreateStream(ctypes.byref(stream))
acl.aclrtMallocHost(ctypes.byref(host), size)
acl.aclrtMalloc(ctypes.byref(device), size, 0)
acl.aclrtMemset(device, size, 0, size)
words = (ctypes.c_int * 2).from_address(host.value)

read_by_the_interpreter()
读取_on_another_line()
written_without_the_gil()
read_on_a_native_thread()
worker = threading.Thread(target=work)
worker.start()
worker.join()
assert not acl.aclrtFree(device) and not acl.aclrtFreeHost(host)

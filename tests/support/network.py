"""Which addresses processes listen on and call."""

import ipaddress
import re
import subprocess

import psutil

_ADDRESS = re.compile(r'port=htons\((\d+)\)[^}]*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"')


def _plain(host):
    address = ipaddress.ip_address(host)
    return str(getattr(address, "ipv4_mapped", None) or address)


def listening_addresses(pids):
    """Of these processes and all under them."""
    roots = list(map(psutil.Process, pids))
    family = {each.pid for root in roots for each in (root, *root.children(recursive=True))}
    sockets = (each for each in psutil.net_connections() if each.pid in family and not each.raddr)
    return {_plain(each.laddr.ip) for each in sockets if each.status in ("LISTEN", "NONE")}


def traced(script, folder, env):
    """Runs a shell script where only loopback exists, so that nothing can leave the machine.

    Returns its output and each (call, host, port) that it or any child tried. It ends when all of them have.
    """
    trace = folder / "trace"
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    strace = ["strace", "--seccomp-bpf", "-fqq", "-s0", "-o", trace, "-e", "signal=none"]
    strace += ["-e", "trace=connect,listen,sendto,sendmmsg", "-yy"]
    done = subprocess.run(
        [*isolated, *strace, "sh", "-ec", script],
        cwd=folder,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout
    calls = set()
    for line in trace.read_text().splitlines():
        if listener := re.search(r"listen\(\d+<TCP(?:v6)?:\[\[?(.+?)\]?:(\d+)\]>", line):
            calls.add(("listen", _plain(listener[1]), int(listener[2])))
        elif (call := re.match(r"\d+ +(connect|send)", line)) and (address := _ADDRESS.search(line)):
            calls.add((call[1], _plain(address[2]), int(address[1])))
    return done.stdout, calls

"""Programs that act on the machine as a whole: its disks, services, packages, processes and key stores."""

from changeloop.guard.call import Call, Options, Program, flagged, named

_QUERIES = (
    "status show cat list search info query policy depends rdepends is-active is-enabled is-failed list-units "
    "list-timers list-unit-files outdated deps leaves doctor config read print why provides madison"
)
_QUERY_FLAGS = "-l -L -s -S -V --list --status --status-all --prefix --print-architecture --dry-run"
_POWER = ("reboot", "poweroff", "halt")
_WRECKING = "shutdown reboot poweroff halt init telinit userdel deluser groupdel lvremove vgremove pvremove killall5"


def formats(call: Call) -> None:
    options = call.options("-t -L -b -n -s" if call.name == "mkfs" else "")
    if call.name != "mkfs" and (options.has("-l --list -p --print") or "print" in options.operands):
        return
    call.writes([word for word in options.operands if word.startswith("/dev/")] or options.operands[:1])


def manages_volumes(call: Call) -> None:
    verb = call.options().operand(0).lower()
    if any(word in verb for word in ("erase", "destroy", "format", "zero", "partition", "delete")):
        call.flag("wreck")
    else:
        administers(call)


def administers(call: Call) -> str | None:
    options = call.options()
    if options.operand(0) == "shellenv":
        return ""
    if call.name == "systemctl" and options.operand(0) in _POWER:
        call.flag("wreck")
    elif call.arguments and not _is_query(call.name, options):
        call.flag("machine")
    return None


def _is_query(name: str, options: Options) -> bool:
    if name == "pacman":
        return options.has("-Q") or (options.has("-S") and options.has("-s -i"))
    return options.has(_QUERY_FLAGS) or bool(set(options.operands[:2]) & set(_QUERIES.split()))


def sysctl(call: Call) -> None:
    if any("=" in word for word in call.arguments):
        call.flag("machine")


def crontab(call: Call) -> None:
    if not call.options().has("-l"):
        call.writes(["/var/spool/cron"])


def kill(call: Call) -> None:
    if call.name == "kill":
        if "-1" in call.arguments[1:] or call.arguments[-1:] == ["1"]:
            call.flag("wreck")
    elif not call.options("-u -U -s -g -t").operands:  # every process of a user
        call.flag("wreck")


def keys(call: Call) -> None:
    words = " ".join(call.arguments)
    shows = {
        "security": ("-password", "dump-keychain", "export"),
        "gpg": ("--export-secret",),
        "secret-tool": ("lookup", "search"),
        "keyring": ("get",),
        "pass": ("",),
        "op": ("read", "item get"),
    }
    if any(sign in words for sign in shows[call.name]):
        call.flag("credentials")
    elif call.name == "gpg":
        call.writes(call.options("-o --output").values("-o --output"))


def ssh_keygen(call: Call) -> None:
    options = call.options("-f -t -N -C -b -R -F -P -m -Y -n")
    default = f"{call.scope.value('HOME')}/.ssh/{'known_hosts' if options.has('-R') else 'id'}"
    if not options.has("-l -y -F -e -Y -L"):
        call.writes([options.value("-f", default)])


PROGRAMS: dict[str, Program] = {
    **flagged(_WRECKING, "wreck"),
    **named("mkfs mke2fs mkswap wipefs blkdiscard fdisk sfdisk gdisk sgdisk parted", formats),
    **named("diskutil zfs zpool cryptsetup btrfs", manages_volumes),
    **named(
        "systemctl service launchctl apt apt-get aptitude dpkg dnf yum rpm zypper pacman apk brew port snap flatpak "
        "mount umount swapoff iptables nft ufw useradd usermod adduser passwd chpasswd chsh modprobe rmmod defaults at",
        administers,
    ),
    "sysctl": sysctl,
    "crontab": crontab,
    **named("kill pkill killall", kill),
    **named("security gpg secret-tool keyring pass op", keys),
    "ssh-keygen": ssh_keygen,
    "ssh-add": lambda call: None,  # takes a key's path without showing the key
}

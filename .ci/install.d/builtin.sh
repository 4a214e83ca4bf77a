#!/bin/sh
# The real programs that the built-in tools are tested against.
set -eu
packages="libvirt-clients libvirt-daemon libvirt-daemon-driver-qemu qemu-system-x86 qemu-utils restic borgbackup
pulseaudio pulseaudio-utils pipewire wireplumber dbus playerctl mpv mpv-mpris openssh-server openssh-client
netcat-openbsd"
# shellcheck disable=SC2086
if ! dpkg -s $packages >/dev/null 2>&1; then
    apt-get update -q
    DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends $packages
fi
mkdir -p /run/sshd  # sshd wants it when root starts it

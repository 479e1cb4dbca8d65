#!/usr/bin/env bash
# Builds FOLDER/{disk.img,vmlinuz,initrd.img}: Debian 12 with this checkout installed. Needs root and Python 3.11.
set -euo pipefail
folder=$1 root=$1/root here=$(dirname "$0")

if [[ ! -e $root/vmlinuz ]]; then
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  debootstrap --variant=minbase --include=linux-image-cloud-amd64,systemd-sysv,dbus,dbus-user-session,python3 \
    bookworm "$root" "$mirror"
  chroot "$root" useradd --create-home --uid 1000 tester
fi
"$here/../../.venv/bin/pip" install --quiet --upgrade --target "$root/usr/local/lib/python3.11/dist-packages" "$here/../.."
install -D /dev/null "$root/var/lib/systemd/linger/tester"
install "$here/guest.py" "$root/opt/guest.py"
echo "127.0.0.1 localhost" >"$root/etc/hosts"
cat >"$root/etc/systemd/system/guest.service" <<UNIT
[Unit]
Wants=user@1000.service
After=user@1000.service
[Service]
User=tester
Environment=XDG_RUNTIME_DIR=/run/user/1000 MEMORYD_AUTOSTART=0
AmbientCapabilities=CAP_SYS_TIME
ExecStart=/usr/bin/python3 -u /opt/guest.py
StandardOutput=file:/dev/ttyS1
[Install]
WantedBy=multi-user.target
UNIT
systemctl --root "$root" enable guest.service
cp -L "$root/vmlinuz" "$root/initrd.img" "$folder"
mkfs.ext4 -qF -d "$root" "$folder/disk.img" 3G

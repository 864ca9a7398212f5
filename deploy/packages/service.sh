# The body of the packages' scripts. "package" puts before it a line that sets
# program, and after it a call of after_install or before_remove.
# No script deletes a key, data or configuration.
set -e
unit=$program.service
later=$program-package

running_systemd() { [ -d /run/systemd/system ]; }

# act_now honours Debian's policy-rc.d. A service that fails must not leave the package half installed.
act_now() {
	control=systemctl
	if command -v deb-systemd-invoke >/dev/null; then
		control=deb-systemd-invoke
	fi
	"$control" "$1" "$unit" || echo "$program: $1 failed; \"journalctl -u $program\" says why" >&2
}

# act_later is for a package manager that the service itself runs, and that
# would lose its output, and the job its result, if the service ended now. It
# acts once the service has run no command for five seconds, or after an hour.
act_later() {
	cat >"/run/$later.sh" <<-'END'
		quiet=0 waited=0
		while [ $quiet -lt 5 ] && [ $waited -lt 3600 ]; do
			sleep 1
			quiet=$((quiet + 1)) waited=$((waited + 1))
			if grep -qs "^PPid:[[:space:]]*$3\$" /proc/[0-9]*/status; then quiet=0; fi
		done
		rm "$0"
		exec systemctl "$1" "$2"
	END
	systemd-run --quiet --collect --unit "$later" /bin/sh "/run/$later.sh" "$1" "$unit" "$(systemctl show --value -p MainPID "$unit")" ||
		echo "$program: run \"systemctl $1 $program\" when the package manager has ended" >&2
}

act() {
	running_systemd || return 0
	# The newest wish holds.
	systemctl stop "$later.service" 2>/dev/null || true
	if [ "$1" != start ] && grep -qs "/$unit\$" /proc/self/cgroup; then
		act_later "$1"
	else
		act_now "$1"
	fi
}

enablement() {
	if command -v systemctl >/dev/null; then
		systemctl --quiet "$1" "$unit" || true
	fi
}

# dpkg passes "configure" and the former version, if any; rpm the number of versions now installed.
after_install() {
	if running_systemd; then
		systemctl daemon-reload || true
	fi
	if [ -f "/etc/systemd/system/$unit" ]; then
		echo "$program: /etc/systemd/system/$unit overrides the package's unit; remove it to run the package's program" >&2
	fi
	case $1:${2:-} in
	configure: | 1: | abort-remove:*)
		enablement enable
		act start
		if [ "$program" = hkminion ] && [ ! -e /etc/hakube/minion.yaml ]; then
			echo 'hkminion: put "master:" and "token:" in /etc/hakube/minion.yaml, then run "systemctl start hkminion"'
		fi
		;;
	configure:* | [2-9]:) act try-restart ;;
	esac
}

# dpkg passes "remove"; rpm the number of versions that stay.
before_remove() {
	case $1 in
	remove | 0)
		act stop
		enablement disable
		;;
	esac
}

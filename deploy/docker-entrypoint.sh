#!/bin/sh
# Runs the bot, and waits two minutes after a failure before letting Docker restart it. Docker alone would restart
# it at least once a minute, and Discord resets a token after 1,000 logins in a day.

if [ "$#" -gt 0 ]; then
    exec warchest "$@"
fi

stopping=no

# The command runs in the background, because a shell handles no signal while it waits for one in the foreground.
run_until_stopped() {
    trap 'stopping=yes; kill -TERM "$!"' TERM INT
    "$@" &
    wait "$!"
    status=$?
    if [ "$stopping" = yes ]; then
        wait "$!" # the signal interrupted the first wait
        exit
    fi
    return "$status"
}

run_until_stopped warchest && exit 0
exit_code=$?
echo "Warchest exited with code $exit_code. The container exits in two minutes." >&2
run_until_stopped sleep 120
exit "$exit_code"

# Every step's shell reads this first, as BASH_ENV. When a step fails, act closes its terminal without waiting
# for what is still unread there, so the step writes to a file. As on GitHub, its output is then no terminal.
unset BASH_ENV
exec >>"$REHEARSAL/steps.log" 2>&1

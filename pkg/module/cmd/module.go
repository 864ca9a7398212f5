// Package cmd holds the cmd.* states and functions.
package cmd

import "github.com/hakube/hakube/pkg/state"

// Module returns the cmd states and functions.
func Module() state.Module {
	return state.Module{
		States: []state.Definition{
			state.DefineWatcher("cmd.run", "Run a shell command, every time unless a guard or requisite says otherwise.", run),
			state.DefineWatcher("cmd.wait", "Run a shell command when something watched has changed.", whenTriggered(run)).Durable(),
			state.DefineWatcher("cmd.watch", "Another name for cmd.wait.", whenTriggered(run)).Durable(),
			state.DefineWatcher("cmd.script", "Fetch a script and run it.", script),
			state.DefineWatcher("cmd.wait_script", "Do so when something watched has changed.", whenTriggered(script)).Durable(),
		},
		Functions: []state.Function{
			function("cmd.run", "Run a shell command and return its output and errors together.", true, "stdout"),
			function("cmd.shell", "Another name for cmd.run.", true, "stdout"),
			function("cmd.run_stdout", "Run a shell command and return its standard output.", false, "stdout"),
			function("cmd.run_stderr", "Run a shell command and return its standard error.", false, "stderr"),
			function("cmd.run_all", "Run a shell command and return its pid, retcode, stdout and stderr.", false, ""),
			function("cmd.retcode", "Run a shell command and return its exit status.", false, "retcode"),
			scriptFunction("cmd.script", "Fetch a script, run it, and return as cmd.run_all does.", ""),
			scriptFunction("cmd.script_retcode", "Fetch a script, run it, and return its exit status.", "retcode"),
			state.Query("cmd.which", "Return the path of a program, or None.", which),
			state.Query("cmd.which_bin", "Return the path of the first of several programs that exists, or None.", whichBin),
			state.Query("cmd.has_exec", "Tell whether a program is in PATH.", hasExec),
		},
	}
}

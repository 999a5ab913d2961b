// Curvehouse is a warehouse and visualizer for LLM-inference benchmark results.
//
// This package holds the commands, their settings and the wiring. Every command
// but serve and rebuild is a client of the server's API: of a running server's
// socket, of --server, or of a server that it starts for itself.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/store/review"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Getenv, os.Stdout, os.Stderr))
}

// app is one invocation.
type app struct {
	settings
	getenv         func(string) string
	stdout, stderr io.Writer
	// started is set once the arguments have been accepted.
	started bool
	// serverOnly names the typed flags that a running server cannot take from a command.
	serverOnly []string
}

// usageError is a mistake on the command line, which exits with 2.
type usageError struct{ error }

func usage(format string, args ...any) error { return usageError{error: fmt.Errorf(format, args...)} }

// run is the whole program as a function of its arguments, environment and outputs.
func run(ctx context.Context, args []string, getenv func(string) string, stdout, stderr io.Writer) (exitCode int) {
	a := &app{getenv: getenv, stdout: stdout, stderr: stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	for line := range strings.Lines("curvehouse: " + err.Error()) {
		fmt.Fprintln(stderr, review.Printable(strings.TrimSuffix(line, "\n")))
	}
	if _, wrong := errors.AsType[usageError](err); wrong || !a.started {
		fmt.Fprintf(stderr, "See `%s --help`.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "curvehouse",
		Short: "A warehouse and visualizer for LLM-inference benchmark results",
		Long: "A warehouse and visualizer for LLM-inference benchmark results.\n\n" +
			"RUN is a run's ID, or a pasted run, job or dashboard URL. Every flag can be set as CURVEHOUSE_<FLAG>.\n" +
			"Try it on generated data with: curvehouse serve --demo",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			// The environment is shared with the server, so only what was typed can be in vain.
			a.serverOnly = slices.DeleteFunc(serverFlags(), func(name string) bool { return !cmd.Flags().Changed(name) })
			err := errors.Join(a.flagsFromEnvironment(cmd.Flags()), a.check())
			a.started = err == nil
			return err
		},
	}
	a.declare(root.PersistentFlags())
	root.AddCommand(a.serveCommand(), a.syncCommand(), a.importCommand(), a.mirrorCommand(), a.runsCommand(), a.reviewCommand(),
		a.explainCommand(), a.signoffCommand(), a.mcpCommand(),
		a.exportCommand(), a.sqlCommand(), a.verifyCommand(), a.rebuildCommand(), a.pruneCommand(), a.versionCommand())
	root.AddCommand(a.decisionCommands()...)
	root.InitDefaultHelpFlag() // or --help would take the next word for its value
	return root
}

func (a *app) flagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		name := "CURVEHOUSE_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if value := a.getenv(name); value != "" && !f.Changed {
			if bad := flags.Set(f.Name, value); bad != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, bad))
			}
		}
	})
	return err
}

// version is set by a release's build; other builds say what Go recorded.
var version string

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, Run: func(*cobra.Command, []string) {
		name := version
		toolchain := ""
		if info, ok := debug.ReadBuildInfo(); ok {
			toolchain = info.GoVersion
			if name == "" {
				name = info.Main.Version
			}
		}
		fmt.Fprintf(a.stdout, "curvehouse %s, archive format %d, %s\n", name, archive.Format, toolchain)
	}}
}

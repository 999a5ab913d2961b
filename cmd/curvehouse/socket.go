package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

const (
	socketName = "curvehouse.sock"
	// maxSocketPath is what a socket's address can hold on every system.
	maxSocketPath = 100
)

// withSocketPath calls use with a path to the data folder's socket that is
// short enough, however deep the folder lies.
func withSocketPath(dir string, use func(path string) error) error {
	if path := filepath.Join(dir, socketName); len(path) <= maxSocketPath {
		return use(path)
	}
	target, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	short, err := os.MkdirTemp("/tmp", "curvehouse-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(short) }()
	if err := os.Symlink(target, filepath.Join(short, "d")); err != nil {
		return err
	}
	return use(filepath.Join(short, "d", socketName))
}

func dialSocket(ctx context.Context, dir string) (conn net.Conn, err error) {
	err = withSocketPath(dir, func(path string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
		return err
	})
	return conn, err
}

// listenSocket opens the data folder's socket, for its owner alone. The caller
// holds the database, so a socket that is there already is a dead server's.
func listenSocket(dir string) (listener net.Listener, err error) {
	// It is made in a private folder and moved, so it is never open to others.
	private, err := os.MkdirTemp(dir, ".socket-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(private) }()
	err = withSocketPath(private, func(path string) (err error) {
		listener, err = net.Listen("unix", path)
		if err != nil {
			return err
		}
		made := filepath.Join(private, socketName)
		err = errors.Join(os.Chmod(made, 0o600), os.Rename(made, filepath.Join(dir, socketName)))
		if err != nil {
			_ = listener.Close()
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("open the socket in %s: %w", dir, err)
	}
	return listener, nil
}

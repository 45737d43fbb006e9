package container

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"syscall"
	"time"

	"github.com/ory/dockertest/v3/docker"

	"safeledger/internal/process"
)

// Spec describes a container.
type Spec struct {
	Image   string
	User    string
	Command []string
	Env     []string
	Share   string      // a folder of the host, read-only at the same path
	Volume  string      // a folder to keep on the host's own file system, where writing is fast
	Log     process.Log // optional
	// Network is the name of one, or a Container's Network. Empty: Docker's default.
	Network string
	// Publish maps ports of the container to ports on the host's loopback.
	Publish map[int]int
}

// Container keeps its files from one Start to the next.
type Container struct {
	client *docker.Client
	id     string
	spec   Spec
}

// Create makes a container without starting it. It takes no context, since an interrupted call could
// create the container after Close has listed the ones to remove.
func (g *Group) Create(s Spec) (*Container, error) {
	config := &docker.Config{Image: s.Image, User: s.User, Entrypoint: s.Command[:1], Cmd: s.Command[1:], Env: s.Env,
		Labels: g.labels(), ExposedPorts: map[docker.Port]struct{}{}}
	host := &docker.HostConfig{NetworkMode: s.Network, CapDrop: []string{"ALL"}, PortBindings: map[docker.Port][]docker.PortBinding{}}
	if s.Share != "" {
		host.Binds = []string{s.Share + ":" + s.Share + ":ro"}
	}
	if s.Volume != "" {
		config.Volumes = map[string]struct{}{s.Volume: {}}
	}
	for inside, outside := range s.Publish {
		port := docker.Port(strconv.Itoa(inside) + "/tcp")
		config.ExposedPorts[port] = struct{}{}
		host.PortBindings[port] = []docker.PortBinding{{HostIP: process.Loopback, HostPort: strconv.Itoa(outside)}}
	}
	made, err := g.pool.Client.CreateContainer(docker.CreateContainerOptions{Config: config, HostConfig: host})
	if err != nil {
		return nil, fmt.Errorf("make a container of %s: %w", s.Image, err)
	}
	return &Container{client: g.pool.Client, id: made.ID, spec: s}, nil
}

// Network is the Spec.Network that shares this container's address.
func (c *Container) Network() string { return "container:" + c.id }

// IP is the running container's address on its network.
func (c *Container) IP() (string, error) {
	info, err := c.client.InspectContainer(c.id)
	if err != nil {
		return "", fmt.Errorf("inspect a container: %w", err)
	}
	return info.NetworkSettings.Networks[c.spec.Network].IPAddress, nil
}

// Start runs the container's command.
func (c *Container) Start() (process.Running, error) {
	since := time.Now().Unix()
	if err := c.client.StartContainer(c.id, nil); err != nil {
		return nil, fmt.Errorf("start a container of %s: %w", c.spec.Image, err)
	}
	r := &running{Container: c, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		if log := c.spec.Log.File; log != nil {
			_ = c.client.Logs(docker.LogsOptions{Context: context.Background(), Container: c.id, Since: since,
				Follow: true, Stdout: true, Stderr: true, OutputStream: log, ErrorStream: log})
		}
		// This fails only when the container, or the daemon, is gone.
		_, _ = c.client.WaitContainer(c.id)
	}()
	return r, nil
}

// running is a container from one Start until it exits. It implements process.Running.
type running struct {
	*Container
	done chan struct{}
}

func (r *running) Done() <-chan struct{} { return r.done }

// Signal sends sig. SIGSTOP and SIGCONT pause and resume the whole container. A container that has
// exited ignores the signal.
func (r *running) Signal(sig syscall.Signal) (err error) {
	switch {
	case process.Exited(r):
	case sig == syscall.SIGSTOP:
		err = r.client.PauseContainer(r.id)
	case sig == syscall.SIGCONT:
		err = r.client.UnpauseContainer(r.id)
	default:
		err = r.client.KillContainer(docker.KillContainerOptions{ID: r.id, Signal: docker.Signal(sig)})
	}
	if err == nil {
		return nil
	}
	info, inspectErr := r.client.InspectContainer(r.id)
	if errors.As(inspectErr, new(*docker.NoSuchContainer)) || inspectErr == nil && !info.State.Running {
		return nil
	}
	return fmt.Errorf("signal a container of %s: %w", r.spec.Image, err)
}

func (r *running) Stop() error {
	if err := r.Signal(syscall.SIGKILL); err != nil {
		return err
	}
	<-r.done
	return nil
}

// Package container runs labelled Docker containers that are always removed.
// It never pulls an image.
package container

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"debug/elf"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"

	"github.com/ory/dockertest/v3"
	"github.com/ory/dockertest/v3/docker"

	"safeledger/internal/process"
)

// Label marks every container and network that the harness makes.
const Label = "safeledger.harness"

// removeGroupScript removes the group even if the harness is killed before it can call Close.
const removeGroupScript = `command -v docker >/dev/null || exit 0
for id in $(docker ps --all --quiet --filter "label=$2=$1"); do docker rm --force --volumes "$id"; done
docker network rm "$1"; docker rmi "$1"; exit 0`

// Group is a set of containers, with at most one network and one image of its
// own, that are removed together.
type Group struct {
	// Name is the value of Label, and the name of the network and the image.
	Name    string
	pool    *dockertest.Pool
	cleanup process.Cleanup
}

// Open connects to the Docker daemon.
func Open(ctx context.Context) (*Group, error) {
	pool, err := dockertest.NewPool("")
	if err == nil {
		err = pool.Client.PingWithContext(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("reach the Docker daemon: %w", err)
	}
	g := &Group{Name: "safeledger-" + strings.ToLower(rand.Text()[:12]), pool: pool}
	remove, err := process.RunAtExit(removeGroupScript, g.Name, Label)
	if err != nil {
		return nil, err
	}
	g.cleanup.Add(remove)
	return g, nil
}

// Close removes the group's containers, network and image.
func (g *Group) Close() error {
	list, err := g.pool.Client.ListContainers(docker.ListContainersOptions{All: true, Filters: map[string][]string{"label": {Label + "=" + g.Name}}})
	results := make(chan error)
	for _, c := range list {
		go func() { results <- g.pool.Purge(&dockertest.Resource{Container: &docker.Container{ID: c.ID}}) }()
	}
	for range list {
		err = errors.Join(err, <-results)
	}
	return errors.Join(err, g.cleanup.Close())
}

func (g *Group) labels() map[string]string { return map[string]string{Label: g.Name} }

// Network makes the group's network, which has no route out, and returns the
// host's address on it.
func (g *Group) Network() (gateway string, err error) {
	made, err := g.pool.CreateNetwork(g.Name, func(o *docker.CreateNetworkOptions) { o.Internal, o.Labels = true, g.labels() })
	if err != nil {
		return "", fmt.Errorf("make a Docker network: %w", err)
	}
	g.cleanup.Add(made.Close)
	info, err := g.pool.Client.NetworkInfo(made.Network.ID)
	if err != nil {
		return "", fmt.Errorf("inspect the Docker network: %w", err)
	}
	for _, config := range info.IPAM.Config {
		// The gateway, which some engines do not report, is the first address.
		if subnet, err := netip.ParsePrefix(config.Subnet); err == nil && subnet.Addr().Is4() {
			return subnet.Addr().Next().String(), nil
		}
	}
	return "", errors.New("the Docker network has no IPv4 subnet")
}

// Image builds the group's image from static binaries alone. binaries maps each one's path in the
// image to its path on the host.
func (g *Group) Image(binaries map[string]string) error {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for name, path := range binaries {
		binary, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if f, err := elf.NewFile(bytes.NewReader(binary)); err != nil || f.Section(".interp") != nil {
			return fmt.Errorf("%s is not a static Linux binary; build it with `make build`", path)
		}
		if err := w.WriteHeader(&tar.Header{Name: strings.TrimPrefix(name, "/"), Mode: 0o755, Size: int64(len(binary))}); err != nil {
			return err
		}
		if _, err := w.Write(binary); err != nil {
			return err
		}
	}
	if err := w.Close(); err != nil {
		return err
	}
	err := g.pool.Client.ImportImage(docker.ImportImageOptions{Repository: g.Name, Source: "-", InputStream: &archive, OutputStream: new(bytes.Buffer)})
	if err != nil {
		return fmt.Errorf("build the image: %w", err)
	}
	g.cleanup.Add(func() error { return g.pool.Client.RemoveImage(g.Name) })
	return nil
}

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

// afterDeath is for a harness that was killed before Close.
const afterDeath = `command -v docker >/dev/null || exit 0
for id in $(docker ps --all --quiet --filter "label=$2=$1"); do docker rm --force --volumes "$id"; done
docker network rm "$1"; docker rmi "$1"; exit 0`

// Yard is a set of containers, with at most one network and one image of its
// own, that are removed together.
type Yard struct {
	// Name is the value of Label, and the name of the network and the image.
	Name    string
	pool    *dockertest.Pool
	cleanup process.Cleanup
}

// Open connects to the Docker daemon.
func Open(ctx context.Context) (*Yard, error) {
	pool, err := dockertest.NewPool("")
	if err == nil {
		err = pool.Client.PingWithContext(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("reach the Docker daemon: %w", err)
	}
	y := &Yard{Name: "safeledger-" + strings.ToLower(rand.Text()[:12]), pool: pool}
	sweep, err := process.Janitor(afterDeath, y.Name, Label)
	if err != nil {
		return nil, err
	}
	y.cleanup.Add(sweep)
	return y, nil
}

// Close removes everything in the yard.
func (y *Yard) Close() error {
	list, err := y.pool.Client.ListContainers(docker.ListContainersOptions{All: true, Filters: map[string][]string{"label": {Label + "=" + y.Name}}})
	results := make(chan error)
	for _, c := range list {
		go func() { results <- y.pool.Purge(&dockertest.Resource{Container: &docker.Container{ID: c.ID}}) }()
	}
	for range list {
		err = errors.Join(err, <-results)
	}
	return errors.Join(err, y.cleanup.Close())
}

func (y *Yard) labels() map[string]string { return map[string]string{Label: y.Name} }

// Network makes the yard's network, which has no route out, and returns the
// host's address on it.
func (y *Yard) Network() (gateway string, err error) {
	made, err := y.pool.CreateNetwork(y.Name, func(o *docker.CreateNetworkOptions) { o.Internal, o.Labels = true, y.labels() })
	if err != nil {
		return "", fmt.Errorf("make a Docker network: %w", err)
	}
	y.cleanup.Add(made.Close)
	info, err := y.pool.Client.NetworkInfo(made.Network.ID)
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

// Image builds the yard's image from nothing but static binaries, given as
// their paths in the image to their paths here.
func (y *Yard) Image(binaries map[string]string) error {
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
	err := y.pool.Client.ImportImage(docker.ImportImageOptions{Repository: y.Name, Source: "-", InputStream: &archive, OutputStream: new(bytes.Buffer)})
	if err != nil {
		return fmt.Errorf("build the image: %w", err)
	}
	y.cleanup.Add(func() error { return y.pool.Client.RemoveImage(y.Name) })
	return nil
}

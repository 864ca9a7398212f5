package kube

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/internal/mapvalue"
	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type applyArgs struct {
	Manifests []settings.Manifest `arg:"manifests" doc:"objects, or salt:// files and folders; a file that ends in .jinja is rendered"`
	deadlineArgs
}

// apply takes the objects in order. One that waits for an earlier one, such as
// a kind's definition or a webhook, is tried until the deadline.
func (k *kube) apply(ctx context.Context, s *orchestrate.Step, args *applyArgs) (string, error) {
	renderer := s.Renderer()
	objects, err := readManifests(renderer, args.Manifests, s.View.Cluster)
	if err != nil || len(objects) == 0 {
		return "nothing to apply", err
	}
	summary := fmt.Sprintf("objects: %d", len(objects))
	if err := unbuilt(s); err != nil {
		return summary, err
	}
	secrets := pillar.NewRedactor(renderer.Pillar)
	return summary, k.withAPI(func(client *api.Client) error {
		return applyObjects(ctx, s, client, objects, args.Timeout, func(object api.Object, change *api.Change) *value.Dict {
			return describeChange(object, change, secrets)
		})
	})
}

// applyObjects records each change as describe words it.
func applyObjects(ctx context.Context, s *orchestrate.Step, client *api.Client, objects []api.Object, limit time.Duration, describe func(api.Object, *api.Change) *value.Dict) error {
	for _, object := range objects {
		var change *api.Change
		err := persist(ctx, s, "the API to take "+object.String(), limit, func(ctx context.Context) (err error) {
			change, err = client.Apply(ctx, object, s.Test())
			return err
		})
		if err == nil && change != nil {
			err = s.Changed(object.String(), "", describe(object, change))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", object.Source, withoutSecret(object, err))
		}
	}
	return nil
}

// deleteObject records the change, and does not wait for the object to be gone.
func deleteObject(ctx context.Context, s *orchestrate.Step, client *api.Client, object api.Object, limit time.Duration) error {
	return persist(ctx, s, "the API to delete "+object.String(), limit, func(ctx context.Context) error {
		deleted, err := client.Delete(ctx, object, s.Test())
		if deleted {
			return s.Changed(object.String(), "", value.DictOf("deleted", true))
		}
		return err
	})
}

// persist repeats a request until the deadline, unless the server refuses it as such.
func persist(ctx context.Context, s *orchestrate.Step, what string, limit time.Duration, request func(context.Context) error) error {
	return s.Await(ctx, what, limit, func(ctx context.Context) error {
		err := request(ctx)
		if api.Hopeless(err) {
			return wait.Final(err)
		}
		return plainError(err)
	})
}

func describeChange(object api.Object, change *api.Change, secrets *pillar.Redactor) *value.Dict {
	switch {
	case change.Created:
		return value.DictOf("created", true)
	case object.GetKind() == "Secret" || secrets.Contains([]byte(change.Before+change.After)):
		return value.DictOf("diff", "withheld, since the object holds a secret")
	}
	return value.DictOf("diff", change.Diff())
}

// withoutSecret drops a refusal's text for a Secret, since the server may quote its data.
func withoutSecret(object api.Object, err error) error {
	if object.GetKind() == "Secret" && api.Hopeless(err) {
		return fmt.Errorf("the API refused %s as malformed; its reason is withheld, since it may quote the data", object)
	}
	return err
}

func readManifests(renderer sls.Renderer, manifests []settings.Manifest, cluster *hakubev1.ClusterMap) (objects []api.Object, err error) {
	parse := func(name string, text []byte, err error) error {
		if err != nil {
			return err
		}
		parsed, err := api.Parse(name, text)
		objects = append(objects, parsed...)
		return err
	}
	for _, m := range manifests {
		if m.Object != nil {
			text, encodeErr := value.ToJSON(m.Object)
			err = parse(m.At.String(), text, encodeErr)
		} else if m.Path != "" {
			err = fs.WalkDir(renderer.Tree, m.Path, func(name string, entry fs.DirEntry, err error) error {
				if err != nil {
					return fmt.Errorf("%s: salt://%s is not in the file roots", m.At, name)
				} else if entry.IsDir() || name != m.Path && !slices.Contains([]string{".yaml", ".yml", ".json", ".jinja"}, path.Ext(name)) {
					return nil
				}
				text, err := renderManifest(renderer, name, cluster)
				return parse(name, text, err)
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// renderManifest leaves other files than templates alone: many published
// manifests hold braces of their own.
func renderManifest(renderer sls.Renderer, name string, cluster *hakubev1.ClusterMap) ([]byte, error) {
	text, err := fs.ReadFile(renderer.Tree, name)
	if err != nil || !strings.HasSuffix(name, ".jinja") {
		return text, err
	}
	rendered, err := renderer.Template(name, text, value.DictOf("cluster", mapvalue.Cluster(cluster)))
	return []byte(rendered), err
}

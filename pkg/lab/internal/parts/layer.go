package parts

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// layer gives the image's only layer. Equal inputs give equal bytes.
func (i image) layer(rootfs string) ([]byte, error) {
	programs := map[string]string{i.program: i.source}
	if err := addLibraries(programs, i.source, rootfs); err != nil {
		return nil, err
	}
	headers := map[string]tar.Header{"tmp": {Typeflag: tar.TypeDir, Mode: 0o1777}}
	for _, alias := range i.aliases {
		headers[path.Join(path.Dir(i.program), alias)] = tar.Header{
			Typeflag: tar.TypeSymlink, Mode: 0o777, Linkname: path.Base(i.program),
		}
	}
	for name := range programs {
		headers[name] = tar.Header{Typeflag: tar.TypeReg, Mode: 0o755}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			headers[dir] = tar.Header{Typeflag: tar.TypeDir, Mode: 0o755}
		}
	}

	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		var content []byte
		if source, ok := programs[name]; ok {
			var err error
			if content, err = os.ReadFile(source); err != nil {
				return nil, err
			}
		}
		header := headers[name]
		header.Name, header.Size = name, int64(len(content))
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(content); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return layer.Bytes(), nil
}

// addLibraries adds the loader and the shared libraries that program needs,
// directly or not, as a path in the image and the file in rootfs.
func addLibraries(found map[string]string, program, rootfs string) error {
	needs, err := neededBy(program)
	if err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	for _, name := range needs {
		if _, ok := found[name]; ok {
			continue
		}
		matches, err := filepath.Glob(filepath.Join(rootfs, "lib/*-linux-gnu", path.Base(name)))
		if err != nil || len(matches) == 0 {
			return fmt.Errorf("%s needs %s, which the root filesystem lacks", program, path.Base(name))
		}
		found[name] = matches[0]
		if err := addLibraries(found, matches[0], rootfs); err != nil {
			return err
		}
	}
	return nil
}

// neededBy lists where in an image program looks for its loader and libraries.
func neededBy(program string) ([]string, error) {
	file, err := elf.Open(program)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	// The first section is never a real one, but patchelf leaves a broken copy of the dynamic one there.
	if len(file.Sections) > 0 {
		file.Sections[0].Type = elf.SHT_NULL
	}
	libraries, err := file.ImportedLibraries()
	if err != nil {
		return nil, err
	}
	var needs []string
	for _, library := range libraries {
		needs = append(needs, "lib/"+library)
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			loader, err := io.ReadAll(segment.Open())
			if err != nil {
				return nil, err
			}
			needs = append(needs, strings.Trim(string(loader), "/\x00"))
		}
	}
	return needs, nil
}

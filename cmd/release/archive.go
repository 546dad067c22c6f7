package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"time"
)

// member is a file in an archive.
type member struct {
	name string
	mode fs.FileMode
	data []byte
}

// stamp is every member's time, so that an archive depends on its content alone.
var stamp = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// pack puts members in a folder, in the kind of archive that a system opens.
func pack(goos, folder string, members []member) (name string, archive []byte, err error) {
	write, extension := writeTarGz, ".tar.gz"
	if goos == "windows" {
		write, extension = writeZip, ".zip"
	}
	var buffer bytes.Buffer
	err = write(&buffer, folder, members)
	return folder + extension, buffer.Bytes(), err
}

func writeTarGz(w io.Writer, folder string, members []member) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		header := tar.Header{Name: path.Join(folder, m.name), Mode: int64(m.mode), Size: int64(len(m.data)), ModTime: stamp}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := archive.Write(m.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, folder string, members []member) error {
	archive := zip.NewWriter(w)
	for _, m := range members {
		header := zip.FileHeader{Name: path.Join(folder, m.name), Method: zip.Deflate, Modified: stamp}
		header.SetMode(m.mode)
		file, err := archive.CreateHeader(&header)
		if err != nil {
			return err
		}
		if _, err := file.Write(m.data); err != nil {
			return err
		}
	}
	return archive.Close()
}

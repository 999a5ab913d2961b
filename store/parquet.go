package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const (
	// An export's row groups are small, as DuckDB holds one twice over and any visitor may ask for it. A lake's are not.
	exportRowGroup  = 4096
	lakeRowGroup    = 16384
	scratchSettings = "memory_limit=1GB&temp_directory="
)

func parquetOptions(rowGroup int) string {
	return fmt.Sprint("FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE ", rowGroup)
}

// viaFile hands write a scratch file's name, then streams that file to w.
func viaFile(w io.Writer, write func(path string) error) error {
	dir, err := os.MkdirTemp("", "curvehouse-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "out")
	if err := write(path); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// scratchSQL runs one statement on a throw-away DuckDB.
func scratchSQL(ctx context.Context, statement string) error {
	db, err := openDuckDB(scratchSettings)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, statement)
	return errors.Join(err, db.Close())
}

// PartitionParquet splits an exported file into a Hive-partitioned folder, by
// the month of each run.
func PartitionParquet(ctx context.Context, file, dir string) error {
	return scratchSQL(ctx, "COPY (SELECT *, strftime(date, '%Y-%m') AS month FROM read_parquet("+quote(file)+")) TO "+
		quote(dir)+" ("+parquetOptions(lakeRowGroup)+", PARTITION_BY (month))")
}

// ParquetToJSON writes the rows of a Parquet file as a JSON array. It refuses
// a file that says it holds more than maxRows or maxBytes.
func ParquetToJSON(ctx context.Context, w io.Writer, data []byte, maxRows, maxBytes int64) error {
	return CopyParquetAsJSON(ctx, w, bytes.NewReader(data), maxRows, maxBytes)
}

// CopyParquetAsJSON is ParquetToJSON for a file that is not in memory.
func CopyParquetAsJSON(ctx context.Context, w io.Writer, parquet io.Reader, maxRows, maxBytes int64) error {
	return viaFile(w, func(path string) error {
		source := path + ".parquet"
		file, err := os.Create(source)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, parquet)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		const convert = `
			SELECT error('it has more than the limit of %[3]d rows') FROM parquet_file_metadata(%[1]s) WHERE num_rows > %[3]d;
			SELECT error('it unpacks to more than the limit of %[4]d bytes') FROM parquet_metadata(%[1]s)
				HAVING sum(total_uncompressed_size) > %[4]d;
			COPY (FROM read_parquet(%[1]s)) TO %[2]s (FORMAT json, ARRAY true)`
		return scratchSQL(ctx, fmt.Sprintf(convert, quote(source), quote(path), maxRows, maxBytes))
	})
}

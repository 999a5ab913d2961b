package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
)

const (
	defaultRegion = "us-east-1"
	// writeIDField is the metadata by which a Create knows its own object.
	writeIDField = "write-id"
)

// bucket keeps objects in S3 under a prefix, which is empty or ends in a slash.
type bucket struct {
	client *s3.Client
	name   *string
	prefix string
}

func openBucket(ctx context.Context, path string, stall time.Duration) (Archive, error) {
	location := "s3://" + path
	name, prefix, _ := strings.Cut(strings.TrimRight(path, "/"), "/")
	if name == "" {
		return nil, fmt.Errorf("archive %s names no bucket: write s3://bucket/prefix", location)
	}
	if prefix != "" {
		prefix += "/"
	}
	settings, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(newHTTPClient(stall)))
	if err != nil {
		return nil, fmt.Errorf("archive %s: read the AWS settings: %w", location, err)
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Region = cmp.Or(o.Region, defaultRegion)
		o.UsePathStyle = o.BaseEndpoint != nil
		// Compatible stores differ on the SDK's checksums; blobs carry our own.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		// AWS answers so while another conditional write of the key is under way.
		o.Retryer = retry.AddWithErrorCodes(o.Retryer, "ConditionalRequestConflict")
		o.Retryer = retry.AddWithMaxBackoffDelay(o.Retryer, stall/20)
		o.APIOptions = append(o.APIOptions, explainRegion(o.Region))
	})
	return checked{backend: &bucket{client: client, name: &name, prefix: prefix}, location: location}, nil
}

func (b *bucket) object(key string) *string { return aws.String(b.prefix + key) }

func (b *bucket) Create(ctx context.Context, key string, body io.ReadSeeker) error {
	writeID := rand.Text()
	_, err := b.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: b.name, Key: b.object(key), Body: body,
		IfNoneMatch: aws.String("*"),
		Metadata:    map[string]string{writeIDField: writeID},
	})
	if answer, ok := errors.AsType[*awshttp.ResponseError](err); !ok || answer.HTTPStatusCode() != http.StatusPreconditionFailed {
		return err
	}
	// When an answer is lost the SDK writes again, and meets our own object.
	head, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: b.name, Key: b.object(key)})
	switch {
	case err != nil:
		return fmt.Errorf("find out who took the key: %w", err)
	case head.Metadata[writeIDField] != writeID:
		return fs.ErrExist
	}
	return nil
}

func (b *bucket) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	object, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: b.name, Key: b.object(key)})
	switch {
	case missingKey(err):
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, err
	}
	return object.Body, nil
}

// missingKey tells a missing object from a missing bucket, which is a 404 too.
func missingKey(err error) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && answer.ErrorCode() == "NoSuchKey"
}

func (b *bucket) List(ctx context.Context, prefix, after string) ([]string, error) {
	input := &s3.ListObjectsV2Input{Bucket: b.name, Prefix: b.object(prefix)}
	if after > prefix {
		input.StartAfter = b.object(after)
	}
	var keys []string
	for pages := s3.NewListObjectsV2Paginator(b.client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			// Consoles leave folder markers, which are not keys.
			if key := strings.TrimPrefix(aws.ToString(object.Key), b.prefix); key > after && checkKey(key) == nil {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys) // stores built on folders list in another order
	return keys, nil
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: b.name, Key: b.object(key)})
	if missingKey(err) {
		return nil
	}
	return err
}

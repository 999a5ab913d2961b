package archive

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
)

// regionCodes are what AWS and compatible stores answer to a request that is signed for, or sent to, another region.
var regionCodes = []string{"AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion", "PermanentRedirect"}

// explainRegion has every call's error name the setting, if the region is its cause.
func explainRegion(region string) func(*middleware.Stack) error {
	explain := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (
		middleware.InitializeOutput, middleware.Metadata, error,
	) {
		out, metadata, err := next.HandleInitialize(ctx, in)
		return out, metadata, withRegionAdvice(err, region)
	}
	return func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("ExplainRegion", explain), middleware.Before)
	}
}

func withRegionAdvice(err error, region string) error {
	answer, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok {
		return err
	}
	fault, hasCode := errors.AsType[smithy.APIError](err)
	if answer.HTTPStatusCode() != http.StatusMovedPermanently && (!hasCode || !slices.Contains(regionCodes, fault.ErrorCode())) {
		return err
	}
	if actual := answer.Response.Header.Get("X-Amz-Bucket-Region"); actual != "" && actual != region {
		return fmt.Errorf("%w; the bucket is not in %s, so set AWS_REGION=%s", err, region, actual)
	}
	return fmt.Errorf("%w; the region %s was refused, so set AWS_REGION to the bucket's", err, region)
}

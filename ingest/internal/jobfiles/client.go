package jobfiles

import (
	"io"
	"strings"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// readClientCommand reads benchmark_command.txt for one thing: whether the prompts went through a chat template.
func (r *Reader) readClientCommand(name string, text io.Reader) {
	command, err := commandIn(text)
	if err != nil {
		r.Note("%s could not be read: %v.", name, err)
		return
	}
	// With these, the benchmark's own client applies the template, and posts to the plain endpoint.
	for _, flag := range []string{"use-chat-template", "dsv4"} {
		if command.Typed[flag] == "true" {
			r.typedClient = &diagnosis.Client{Setting: "--" + flag, Chat: true}
			return
		}
	}
	for _, flag := range []string{"endpoint-type", "endpoint", "backend"} {
		if value := command.Typed[flag]; value != "" {
			r.typedClient = clientOf("--"+flag, value)
			return
		}
	}
}

// clientSetting prefers what AIPerf recorded as it ran to what was typed.
func (r *Reader) clientSetting() *diagnosis.Client {
	if kind := r.client.Config.Endpoint.Type; kind != "" {
		return clientOf("endpoint type", safeValue("", kind))
	}
	if r.job.Unproven {
		return nil // a command has no clock to say which of its folder's results it made
	}
	return r.typedClient
}

func clientOf(name, value string) *diagnosis.Client {
	return &diagnosis.Client{Setting: name + " " + clip(value, 100), Chat: strings.Contains(strings.ToLower(value), "chat")}
}

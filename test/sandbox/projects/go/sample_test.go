package sample

import (
	"cmp"
	"os"
	"testing"

	"github.com/google/uuid"
)

func TestUsesADependency(t *testing.T) {
	if got, want := uuid.Nil.String()[:4], cmp.Or(os.Getenv("WRONG"), "0000"); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

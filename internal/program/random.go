package program

import (
	"unsafe"

	"github.com/plait-go/plait/tensor"
)

// RandomState is what the draws of one run follow from. A program reads it as a tensor of [RandomStateType].
type RandomState struct{ Seed, Stream uint64 }

// Address returns where the elements of that tensor lie.
func (s *RandomState) Address() unsafe.Pointer { return unsafe.Pointer(s) }

// RandomStateType returns the type of the last input of a program that draws.
func RandomStateType() tensor.Type { return tensor.Type{DType: tensor.U64, Dims: []int{2}} }

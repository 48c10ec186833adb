package conformance

const (
	widerTotals = "it expects a rounding to f32 after each term, and Plait keeps running sums in f64"
	orderOfSums = "3 ULP after cancellation needs one order of the sum, which the specification leaves open"
)

// stableHLOFailures gives the reason for each program of the suite that does not pass.
var stableHLOFailures = map[string]string{
	"conv_general_dilated_float32_2_3_9_float32_12_1_3": "it expects each product rounded before it is added, and the vector kernels fuse the two",
	"cumsum_bfloat16_8_9":                               "it expects a rounding to bf16 after each term, and Plait sums half precision in f32",
	"cumsum_complex64_8_9":                              widerTotals,
	"cumsum_float32_8_9":                                widerTotals,
	"dot_general_bfloat16_4_3_complex64_3_6":            orderOfSums,
	"dot_general_float16_4_3_complex128_3_6":            orderOfSums,
	"dot_general_float16_4_3_complex64_3_6":             orderOfSums,
	"dot_general_float32_4_3_complex128_3_6":            orderOfSums,
	"dot_general_int16_4_3_complex64_3_6":               orderOfSums,
	"dot_general_int64_4_3_complex64_3_6":               orderOfSums,
	"dot_general_uint8_4_3_complex64_3_6":               orderOfSums,
	"reduce_window_add_float32_4_6":                     orderOfSums,
	"reduce_window_add_float64_4_6":                     orderOfSums,
	"fft_complex128_14_15_16_17":                        "3 ULP of results near zero needs the very same FFT algorithm",
	"fft_complex64_14_15_16_17":                         "3 ULP of results near zero needs the very same FFT algorithm",
	"pow_complex64_20_30_complex64_20_30":               "1e-3 is less than one ULP of its largest results",
	"sin_complex64_20_20":                               "1e-3 is less than one ULP of its largest results",
	"sinh_float32_20_20_chlo":                           "an expected value is further than 1e-3 from the true sinh",
	"triangular_solve_float32_2_8_8_float32_2_10_8":     "3 ULP after cancellation needs the very same order of operations",
}

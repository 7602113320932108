//! The ONNX operators that text encoders use. The linker drops the rest, such as those for images.

use rten::{OpRegistry, op_registry};

#[rustfmt::skip]
pub(super) fn registry() -> OpRegistry {
    op_registry!(
        // Layers, and the pooling that some graphs include.
        Einsum, Gemm, LayerNormalization, LogSoftmax, LpNormalization, MatMul, Softmax,
        ReduceL2, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, ArgMax,
        // Activations.
        Erf, Gelu, Relu, Sigmoid, Tanh,
        // Arithmetic, much of it for positions.
        Abs, Add, Ceil, Clip, Cos, CumSum, Div, Exp, Floor, Log, Max, Min, Mod, Mul, Neg, Pow,
        Range, Reciprocal, Sign, Sin, Sqrt, Sub,
        // Attention masks.
        And, Equal, Greater, GreaterOrEqual, If, IsInf, IsNaN, Less, LessOrEqual, Not, Or, Trilu,
        Where, Xor,
        // Shapes and indexing.
        Cast, CastLike, Concat, ConstantOfShape, Expand, Flatten, Gather, GatherElements, GatherND,
        Identity, Pad, Reshape, ScatterND, Shape, Size, Slice, Split, Squeeze, Tile, Transpose,
        Unsqueeze,
        // Quantized graphs.
        DequantizeLinear, DynamicQuantizeLinear, MatMulInteger, QuantizeLinear
    )
}

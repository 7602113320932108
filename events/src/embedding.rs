//! A memory's embedding vectors.

use half::f16;
use half::slice::HalfFloatSliceExt;
use minicbor::decode::Error as DecodeError;
use minicbor::encode::{Error as EncodeError, Write};
use minicbor::{Decode, Decoder, Encode, Encoder};

use crate::{Invalid, limits};

/// One vector for each chunk of a memory's text, each scaled to length 1 (or all zero).
#[derive(Clone, Debug, PartialEq)]
pub struct Embedding {
    /// The model. Vectors of two models are never compared.
    pub model: String,
    /// The values in each vector.
    pub width: usize,
    /// The vectors, end to end. There is at least one.
    pub values: Vec<f16>,
}

impl Embedding {
    /// Checks, scales and rounds a model's vectors.
    pub fn new(model: &str, vectors: &[impl AsRef<[f32]>]) -> Result<Self, Invalid> {
        let width = vectors.first().map(|first| first.as_ref().len());
        let width = width.ok_or_else(|| Invalid::new("there is no vector"))?;
        let mut scaled = Vec::with_capacity(width * vectors.len());
        for vector in vectors.iter().map(AsRef::as_ref) {
            limits::check_vector(vector)?;
            if vector.len() != width {
                return Err(Invalid::new("the vectors differ in width"));
            }
            let length = length(vector);
            let scale = if length > 0.0 { length.recip() } else { 0.0 };
            scaled.extend(vector.iter().map(|&value| (f64::from(value) * scale) as f32));
        }
        let mut values = vec![f16::ZERO; scaled.len()];
        values.convert_from_f32_slice(&scaled);
        Ok(Self { model: model.into(), width, values })
    }

    /// The vectors, one a chunk.
    pub fn vectors(&self) -> impl Iterator<Item = Vec<f32>> {
        self.values.chunks_exact(self.width.max(1)).map(|values| {
            let mut vector = vec![0.0; values.len()];
            values.convert_to_f32_slice(&mut vector);
            vector
        })
    }
}

/// The Euclidean length. f64 keeps the squares from overflowing, and eight separate sums let the
/// compiler vectorize the loop.
fn length(vector: &[f32]) -> f64 {
    let square = |&value: &f32| f64::from(value).powi(2);
    let (blocks, rest) = vector.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for block in blocks {
        sums.iter_mut().zip(block).for_each(|(sum, value)| *sum += square(value));
    }
    sums.into_iter().chain(rest.iter().map(square)).sum::<f64>().sqrt()
}

impl<C> Encode<C> for Embedding {
    fn encode<W: Write>(&self, e: &mut Encoder<W>, _: &mut C) -> Result<(), EncodeError<W::Error>> {
        let pairs: Vec<[u8; 2]> = self.values.iter().map(|value| value.to_le_bytes()).collect();
        e.array(3)?.str(&self.model)?.encode(self.width)?.bytes(pairs.as_flattened())?.ok()
    }
}

impl<'b, C> Decode<'b, C> for Embedding {
    fn decode(d: &mut Decoder<'b>, _: &mut C) -> Result<Self, DecodeError> {
        let malformed = || DecodeError::message("malformed embedding");
        if d.array()? != Some(3) {
            return Err(malformed());
        }
        let (model, width, bytes) = (d.str()?, d.decode::<usize>()?, d.bytes()?);
        let whole = (1..=limits::VECTOR_VALUES).contains(&width) && bytes.len() % (width * 2) == 0;
        if !whole || bytes.is_empty() {
            return Err(malformed());
        }
        let values = bytes.as_chunks().0.iter().map(|&pair| f16::from_le_bytes(pair)).collect();
        Ok(Self { model: model.into(), width, values })
    }
}

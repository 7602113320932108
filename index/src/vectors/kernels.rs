//! The two inner loops of vector search, with vector instructions where the processor has them.

#![cfg_attr(
    target_arch = "x86_64",
    expect(unsafe_code, reason = "vector instructions are chosen at run time")
)]

use super::{BLOCK, Estimates};

/// The instructions that this processor has. Every choice gives the same results.
#[derive(Clone, Copy)]
pub struct Kernels {
    #[cfg(target_arch = "x86_64")]
    avx2: bool,
}

impl Kernels {
    pub fn detect() -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            avx2: is_x86_feature_detected!("avx2"),
        }
    }

    #[inline]
    pub fn dot(self, probe: &[i16], codes: &[i8]) -> i32 {
        #[cfg(target_arch = "x86_64")]
        if self.avx2 {
            // SAFETY: the processor has AVX2.
            return unsafe { avx2::dot(probe, codes) };
        }
        portable::dot(probe, codes)
    }

    /// For each vector of a block, the sum of the entries that its nibbles pick from the tables.
    #[inline]
    pub fn estimate(self, tables: &[[u8; 16]], block: &[u8], floor: u16) -> Option<Estimates> {
        #[cfg(target_arch = "x86_64")]
        if self.avx2 {
            // SAFETY: the processor has AVX2.
            return unsafe { avx2::estimate(tables, block, floor) };
        }
        portable::estimate(tables, block, floor)
    }
}

/// Asks for memory to be brought into the cache.
#[inline]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "it is only a hint"))]
pub fn prefetch<T>(items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for line in items.chunks(64 / size_of::<T>()) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has this instruction, which reads nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast()) };
    }
}

mod portable {
    use super::{BLOCK, Estimates};

    #[inline]
    pub fn dot(probe: &[i16], codes: &[i8]) -> i32 {
        let products = probe.iter().zip(codes).map(|(&a, &b)| i32::from(a) * i32::from(b));
        products.fold(0, i32::wrapping_add)
    }

    pub fn estimate(tables: &[[u8; 16]], block: &[u8], floor: u16) -> Option<Estimates> {
        let mut sums = [0; BLOCK];
        for ([low, high], bytes) in tables.as_chunks().0.iter().zip(block.as_chunks::<BLOCK>().0) {
            for (sum, &byte) in sums.iter_mut().zip(bytes) {
                *sum += u16::from(low[usize::from(byte & 15)] + high[usize::from(byte >> 4)]);
            }
        }
        let reached = sums.iter().rev().fold(0, |bits, &sum| bits << 1 | u32::from(sum >= floor));
        (reached != 0).then_some((reached, sums))
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{BLOCK, Estimates};

    #[target_feature(enable = "avx2")]
    pub fn dot(probe: &[i16], codes: &[i8]) -> i32 {
        let ((probe, probe_rest), (codes, codes_rest)) = (probe.as_chunks(), codes.as_chunks());
        let mut sums = _mm256_setzero_si256();
        for (&probe, &codes) in probe.iter().zip(codes) {
            // SAFETY: the sizes are equal, and any bits are a valid vector.
            let (probe, codes) = unsafe {
                (transmute::<[i16; 16], __m256i>(probe), transmute::<[i8; 16], __m128i>(codes))
            };
            sums = _mm256_add_epi32(sums, _mm256_madd_epi16(probe, _mm256_cvtepi8_epi16(codes)));
        }
        // SAFETY: the sizes are equal, and any bits are valid integers.
        let sums = unsafe { transmute::<__m256i, [i32; 8]>(sums) };
        sums.into_iter().fold(super::portable::dot(probe_rest, codes_rest), i32::wrapping_add)
    }

    #[target_feature(enable = "avx2")]
    pub fn estimate(tables: &[[u8; 16]], block: &[u8], floor: u16) -> Option<Estimates> {
        let nibble = _mm256_set1_epi8(15);
        // Each lane of `both` sums an even vector's bytes, and an odd one's times 256.
        let (mut both, mut odd) = (_mm256_setzero_si256(), _mm256_setzero_si256());
        for (&pair, &bytes) in tables.as_chunks().0.iter().zip(block.as_chunks().0) {
            // SAFETY: the sizes are equal, and any bits are a valid vector.
            let ([low, high], bytes) = unsafe {
                (
                    transmute::<[[u8; 16]; 2], [__m128i; 2]>(pair),
                    transmute::<[u8; BLOCK], __m256i>(bytes),
                )
            };
            let look_up = |table, indices| {
                let table = _mm256_broadcastsi128_si256(table);
                _mm256_shuffle_epi8(table, _mm256_and_si256(indices, nibble))
            };
            let entries =
                _mm256_add_epi8(look_up(low, bytes), look_up(high, _mm256_srli_epi16::<4>(bytes)));
            both = _mm256_add_epi16(both, entries);
            odd = _mm256_add_epi16(odd, _mm256_srli_epi16::<8>(entries));
        }
        let even = _mm256_sub_epi16(both, _mm256_slli_epi16::<8>(odd));

        let floor = _mm256_set1_epi16(floor as i16);
        // Two bits a lane, of which the even vector takes the first and the odd one the second.
        let reach = |sums| {
            _mm256_movemask_epi8(_mm256_cmpeq_epi16(sums, _mm256_max_epu16(sums, floor))) as u32
        };
        let reached = reach(even) & 0x5555_5555 | reach(odd) & 0xaaaa_aaaa;
        if reached == 0 {
            return None;
        }
        let (a, b) = (_mm256_unpacklo_epi16(even, odd), _mm256_unpackhi_epi16(even, odd));
        let sums =
            [_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b)];
        // SAFETY: the sizes are equal, and any bits are valid integers.
        Some((reached, unsafe { transmute::<[__m256i; 2], [u16; BLOCK]>(sums) }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_instructions_agree_with_the_portable_loops() {
        let mut rng = fastrand::Rng::with_seed(1);
        let kernels = Kernels::detect();
        for width in (1..70).chain([384, 1000, 4096]) {
            let probe: Vec<i16> = (0..width).map(|_| rng.i16(-4095..=4095)).collect();
            let codes: Vec<i8> = (0..width).map(|_| rng.i8(..)).collect();
            assert_eq!(kernels.dot(&probe, &codes), portable::dot(&probe, &codes));

            let bytes = usize::div_ceil(width, 8);
            let range = (65_535 / (2 * bytes)).min(127) as u8;
            let table = |_| std::array::from_fn(|_| rng.u8(..=range));
            let tables: Vec<[u8; 16]> = (0..2 * bytes).map(table).collect();
            let block: Vec<u8> = (0..bytes * BLOCK).map(|_| rng.u8(..)).collect();
            let (_, sums) = portable::estimate(&tables, &block, 0).unwrap();
            let best = *sums.iter().max().unwrap();
            for floor in [0, sums[0], best] {
                let expected = portable::estimate(&tables, &block, floor);
                assert_eq!(kernels.estimate(&tables, &block, floor), expected);
            }
            assert_eq!(kernels.estimate(&tables, &block, best + 1), None);
        }
    }
}

//! Runs a BERT-like ONNX graph over many texts, on all cores.
//!
//! Nothing is ever padded: only texts of the same length share a run. That wastes no arithmetic,
//! and keeps a text's result the same, bit for bit, whatever else is in its batch.

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool};
use rten_tensor::prelude::*;
use rten_tensor::{NdTensor, Tensor};
use tokenizers::{EncodeInput, Tokenizer, TruncationParams};

use super::operators;
use crate::ModelError;
use crate::per_process::PerProcess;

/// Enough to spread the cost of reading the weights, and few enough to stay in the CPU's cache.
const TOKENS_IN_A_RUN: usize = 256;
/// Bounds the time spent on a text that has no spaces.
const MOST_BYTES_IN_A_TOKEN: usize = 64;

/// The threads that share the work on a lone text. A batch starts its own, so that a query
/// never queues behind an import.
static QUERY_POOL: PerProcess<ThreadPool> = PerProcess::new();

type Cause = Box<dyn Error + Send + Sync>;

pub(super) struct Transformer {
    model: Model,
    tokenizer: Tokenizer,
    inputs: Vec<(NodeId, Input)>,
    output: NodeId,
    max_tokens: usize,
}

#[derive(Clone, Copy)]
enum Input {
    Ids,
    Mask,
    Types,
}

/// One text, or one pair of texts, as the model reads it.
pub(super) struct Tokens {
    ids: Vec<u32>,
    types: Vec<u32>,
}

/// The model's output for one text: rows of `width` values, one in all or one for each token.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub values: &'a [f32],
    pub width: usize,
}

impl Transformer {
    /// Loads a graph, to read the first of `outputs` that it has.
    pub fn load(
        graph: &Path,
        tokenizer_file: &Path,
        max_tokens: usize,
        outputs: &[&str],
    ) -> Result<Self, ModelError> {
        let mut tokenizer = guarded(|| Tokenizer::from_file(tokenizer_file))
            .map_err(|cause| unusable(tokenizer_file, cause))?;
        tokenizer
            .with_padding(None)
            .with_truncation(Some(TruncationParams {
                max_length: max_tokens,
                ..Default::default()
            }))
            .map_err(|cause| unusable(tokenizer_file, cause))?;

        let optimize = may_use_global_pool();
        let mut options = ModelOptions::with_ops(operators::registry());
        options.enable_optimization(optimize).prepack_weights(optimize);
        let model = guarded(|| options.load_file(graph)).map_err(|cause| unusable(graph, cause))?;

        let role = |&id: &NodeId| match model.node_info(id).and_then(|node| node.name()) {
            Some("input_ids") => Ok((id, Input::Ids)),
            Some("attention_mask") => Ok((id, Input::Mask)),
            Some("token_type_ids") => Ok((id, Input::Types)),
            name => Err(unusable(graph, format!("unknown input {:?}", name.unwrap_or_default()))),
        };
        let inputs = model.input_ids().iter().map(role).collect::<Result<_, _>>()?;
        let output = outputs
            .iter()
            .filter_map(|name| model.find_node(name))
            .find(|id| model.output_ids().contains(id))
            .ok_or_else(|| {
                unusable(graph, format!("no output is named {}", outputs.join(" or ")))
            })?;
        Ok(Self { model, tokenizer, inputs, output, max_tokens })
    }

    /// The start of `text`, with at least as much as the model can read.
    pub fn readable<'a>(&self, text: &'a str) -> &'a str {
        let text = text.trim_start();
        let text = &text[..text.floor_char_boundary(self.max_tokens * MOST_BYTES_IN_A_TOKEN)];
        let words = text.split_inclusive(char::is_whitespace);
        let mut left = self.max_tokens;
        let kept = words.take_while(|word| {
            let wanted = left > 0;
            left = left.saturating_sub(usize::from(word.contains(char::is_alphanumeric)));
            wanted
        });
        &text[..kept.map(str::len).sum()]
    }

    pub fn tokenize<'a>(&self, input: impl Into<EncodeInput<'a>>) -> Result<Tokens, ModelError> {
        // The tokenizer's own message could quote the text.
        let encoding = guarded(|| self.tokenizer.encode_fast(input, true))
            .map_err(|_| ModelError::new("the model's tokenizer refused a text"))?;
        Ok(Tokens { ids: encoding.get_ids().to_vec(), types: encoding.get_type_ids().to_vec() })
    }

    /// Runs the model on each of `texts`, and returns what `reduce` makes of each output, in order.
    pub fn run<T: Send>(
        &self,
        texts: &[Tokens],
        reduce: impl Fn(Rows<'_>) -> T + Sync,
    ) -> Result<Vec<T>, ModelError> {
        // Longest first, so that the threads finish together.
        let mut order: Vec<(usize, &Tokens)> = texts.iter().enumerate().collect();
        order.sort_by_key(|(_, text)| std::cmp::Reverse(text.ids.len()));
        let runs: Vec<_> = order
            .chunk_by(|(_, a), (_, b)| a.ids.len() == b.ids.len())
            .flat_map(|same| same.chunks((TOKENS_IN_A_RUN / same[0].1.ids.len().max(1)).max(1)))
            .collect();

        let next = AtomicUsize::new(0);
        let work = |pool: Arc<ThreadPool>| {
            let mut done = Vec::new();
            while let Some(run) = runs.get(next.fetch_add(1, Ordering::Relaxed)) {
                let texts: Vec<&Tokens> = run.iter().map(|(_, text)| *text).collect();
                let results = self.forward(&texts, &pool, &reduce)?;
                done.extend(run.iter().map(|(place, _)| *place).zip(results));
            }
            Ok(done)
        };
        let mut done = match runs.len() {
            0 => Vec::new(),
            1 => work(QUERY_POOL.get_or_init(|| ThreadPool::with_num_threads(cores())))?,
            runs => on_threads(runs.min(cores()), work)?,
        };
        done.sort_by_key(|(place, _)| *place);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }

    /// One pass over texts of one length.
    fn forward<T>(
        &self,
        texts: &[&Tokens],
        pool: &Arc<ThreadPool>,
        reduce: impl Fn(Rows<'_>) -> T,
    ) -> Result<Vec<T>, ModelError> {
        let shape = [texts.len(), texts[0].ids.len()];
        let inputs = self.inputs.iter().map(|&(node, input)| {
            let tensor = NdTensor::from_fn(shape, |[text, token]| match input {
                Input::Ids => texts[text].ids[token] as i32,
                Input::Mask => 1,
                Input::Types => texts[text].types[token] as i32,
            });
            (node, tensor.into())
        });
        let options = RunOptions::default().with_thread_pool(Some(Arc::clone(pool)));
        let [output] = guarded(|| self.model.run_n(inputs.collect(), [self.output], Some(options)))
            .map_err(failed)?;
        let output = Tensor::<f32>::try_from(output).map_err(failed)?;
        let (rows, width) = match *output.shape() {
            [count, width] if count == texts.len() => (1, width),
            [count, rows, width] if count == texts.len() => (rows, width),
            _ => (0, 0),
        };
        let values = output.into_data();
        if rows * width == 0 || !values.iter().all(|value| value.is_finite()) {
            return Err(failed("its output is not finite numbers for each text"));
        }
        Ok(values.chunks(rows * width).map(|values| reduce(Rows { values, width })).collect())
    }
}

/// Calls `work` on `count` threads, each with a pool of one thread. Giving each core its own texts
/// is faster than splitting each operator among the cores.
fn on_threads<T: Send>(
    count: usize,
    work: impl Fn(Arc<ThreadPool>) -> Result<Vec<T>, ModelError> + Sync,
) -> Result<Vec<T>, ModelError> {
    let alone = || work(Arc::new(ThreadPool::with_num_threads(1)));
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, alone).ok();
        let others: Vec<_> = (1..count).filter_map(spawn).collect();
        let mut done = alone()?;
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(done)
    })
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// rten optimizes a graph on its global thread pool. If the parent started that pool, a child of
/// `fork` has it without its threads, and so must load further models unoptimized.
fn may_use_global_pool() -> bool {
    static OWNER: AtomicU32 = AtomicU32::new(0);
    let process = std::process::id();
    match OWNER.compare_exchange(0, process, Ordering::SeqCst, Ordering::SeqCst) {
        Ok(_) => true,
        Err(owner) => owner == process,
    }
}

/// A broken model file can make the runtime or the tokenizer panic.
fn guarded<T, E: Into<Cause>>(call: impl FnOnce() -> Result<T, E>) -> Result<T, Cause> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(Into::into),
        Err(_) => Err("it is malformed".into()),
    }
}

fn failed(cause: impl Into<Cause>) -> ModelError {
    let cause = cause.into();
    ModelError::new(format!("the model failed: {cause}")).with_source(cause)
}

pub(super) fn unusable(file: &Path, cause: impl Into<Cause>) -> ModelError {
    let cause = cause.into();
    ModelError::new(format!("cannot use {}: {cause}", file.display())).with_source(cause)
}

use std::error::Error;
use std::{fs, io};

use mnemolog_inference::{CrossEncoder, Embedder, LocalEmbedder, ModelError};
use tempfile::TempDir;

use crate::{dot, minilm_folder};

fn copy_of_minilm() -> TempDir {
    let (source, folder) = (minilm_folder(), TempDir::new().unwrap());
    fs::copy(source.join("onnx/model.onnx"), folder.path().join("model.onnx")).unwrap();
    fs::copy(source.join("tokenizer.json"), folder.path().join("tokenizer.json")).unwrap();
    folder
}

#[test]
fn vectors_match_those_of_onnxruntime() {
    // The first four values from onnxruntime 1.32 and Python's tokenizers, cut at 256 tokens.
    let long = "word ".repeat(100) + &"other things ".repeat(200);
    for (text, expected) in [
        ("We use pnpm here, not npm", [0.00726, -0.07329, -0.08, -0.0085]),
        ("来週京都へ行きます。Café\u{7} naïve!", [0.07116, 0.04753, 0.0354, 0.01249]),
        (&long, [-0.00922, -0.09324, -0.0349, 0.01663]),
    ] {
        let vector = LocalEmbedder::minilm().embed_query(text).unwrap();
        assert_eq!(vector.len(), 384);
        assert!(vector.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{text}");
    }
}

#[test]
fn a_vector_does_not_depend_on_its_batch() {
    let words = ["bees", "kayak", "Oslo", "walnuts", "the", "is", "deploy", "yesterday"];
    let mut random = fastrand::Rng::with_seed(1);
    let texts: Vec<String> = (0..24)
        .map(|_| (0..random.usize(..6)).map(|_| words[random.usize(..8)]).collect::<Vec<_>>())
        .map(|words| words.join(" "))
        .collect();
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let embedder = LocalEmbedder::minilm();

    let together = embedder.embed(&texts).unwrap();

    let alone: Vec<_> = texts.iter().map(|text| embedder.embed_query(text).unwrap()).collect();
    assert!(together == alone);
}

#[test]
fn any_text_gets_a_unit_vector() {
    let (run, padded) = ("x".repeat(1 << 20), " ".repeat(1 << 20) + "bees");
    let texts = ["", "\0\u{200b}", "[SEP]", "🐝", &run, &padded, "bees"];

    let vectors = LocalEmbedder::minilm().embed(&texts).unwrap();

    assert!(vectors.iter().all(|vector| (dot(vector, vector) - 1.0).abs() < 1e-4));
    assert_eq!(vectors[5], vectors[6]);
}

#[test]
fn a_copy_of_the_built_in_model_is_the_built_in_model() {
    let (copy, built_in) =
        (LocalEmbedder::from_folder(minilm_folder()).unwrap(), LocalEmbedder::minilm());

    assert_eq!((copy.name(), copy.dimensions()), ("all-MiniLM-L6-v2", 384));
    assert_eq!(copy.embed_query("bees"), built_in.embed_query("bees"));
    assert_eq!(
        copy.approximate_query("bees").unwrap(),
        built_in.approximate_query("bees").unwrap()
    );
}

#[test]
fn a_folder_sets_its_own_name_pooling_length_and_prompts() {
    let folder = copy_of_minilm();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("1_Pooling")).unwrap();
    write("1_Pooling/config.json", r#"{"pooling_mode_cls_token": true}"#);
    write("config.json", r#"{"_name_or_path": "acme/small"}"#);
    write("sentence_bert_config.json", r#"{"max_seq_length": 8}"#);
    write("config_sentence_transformers.json", r#"{"prompts": {"query": "find "}}"#);

    let embedder = LocalEmbedder::from_folder(folder.path()).unwrap();

    let vectors = embedder.embed(&["find bees", "a b c d e f", "a b c d e f g"]).unwrap();
    assert_eq!(embedder.embed_query("bees").unwrap(), vectors[0]);
    assert_eq!(vectors[1], vectors[2]);
    assert!(dot(&vectors[0], &LocalEmbedder::minilm().embed_query("find bees").unwrap()) < 0.9);
    assert!(embedder.name().starts_with("small@"), "{embedder:?}");
    assert!(embedder.approximate(&[]).is_none(), "the table is not in this model's space");
}

#[test]
fn a_folder_that_cannot_serve_says_why() {
    let folder = copy_of_minilm();
    let refusal = || LocalEmbedder::from_folder(folder.path()).unwrap_err().to_string();
    assert!(CrossEncoder::from_folder(folder.path()).unwrap_err().to_string().contains("logits"));

    fs::write(folder.path().join("model.onnx"), b"version https://git-lfs").unwrap();
    assert!(refusal().contains("model.onnx"));
    fs::write(folder.path().join("tokenizer.json"), b"{").unwrap();
    assert!(refusal().contains("tokenizer.json"));
    fs::remove_file(folder.path().join("model.onnx")).unwrap();
    assert!(refusal().contains("there is no model.onnx"));
}

#[test]
fn a_graph_with_an_operator_that_is_left_out_is_refused_by_its_name() {
    let folder = copy_of_minilm();
    let path = folder.path().join("model.onnx");
    let mut graph = fs::read(&path).unwrap();
    // A node's `op_type`: the field's tag, the length, and the name.
    let at = graph.windows(5).position(|field| field == b"\x22\x03Erf").unwrap();
    graph[at + 2..at + 5].copy_from_slice(b"GRU");
    fs::write(&path, graph).unwrap();

    let error = LocalEmbedder::from_folder(folder.path()).unwrap_err().to_string();

    assert!(error.contains("GRU operator not supported"), "{error}");
}

#[test]
fn an_error_keeps_its_cause() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("model.onnx"), "").unwrap();

    let error = LocalEmbedder::from_folder(folder.path()).unwrap_err();

    let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    assert_eq!(cause.map(io::Error::kind), Some(io::ErrorKind::NotFound));
    assert_eq!(error, ModelError::new(error.to_string()));
}

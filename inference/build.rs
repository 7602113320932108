//! Lays out the token counter's tables, from the vocabularies that tiktoken-rs carries.

#![allow(clippy::disallowed_methods, reason = "a build script writes Cargo's files")]

#[cfg(feature = "tiktoken")]
#[path = "src/tiktoken/ranks.rs"]
mod ranks;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "tiktoken")]
    tables::write()?;
    Ok(())
}

#[cfg(feature = "tiktoken")]
mod tables {
    use std::collections::BTreeMap;
    use std::fs;
    use std::path::PathBuf;

    use regex_syntax::hir::{Class, HirKind};
    use tiktoken_rs::CoreBPE;

    use crate::Result;
    use crate::ranks::{BUCKETS, Ranks, bucket_of};

    /// The classes of `src/tiktoken/split.rs`. Every other character is `Other`.
    const CLASSES: [(&str, &str); 6] = [
        ("Upper", r"[\p{Lu}\p{Lt}]"),
        ("Lower", r"\p{Ll}"),
        ("Caseless", r"[\p{Lm}\p{Lo}]"),
        ("Mark", r"\p{M}"),
        ("Number", r"\p{N}"),
        ("Space", r"\s"),
    ];

    pub fn write() -> Result {
        let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
        fs::write(out.join("o200k.ranks"), ranks(&tiktoken_rs::o200k_base()?)?)?;
        fs::write(out.join("cl100k.ranks"), ranks(&tiktoken_rs::cl100k_base()?)?)?;
        Ok(fs::write(out.join("classes.rs"), classes()?)?)
    }

    fn ranks(vocabulary: &CoreBPE) -> Result<Vec<u8>> {
        // The ordinary tokens are numbered from 0. A gap parts them from the special ones.
        let tokens: Vec<_> =
            (0..).map_while(|rank| vocabulary.decode_bytes(&[rank]).ok()).collect();
        let mut buckets = vec![Vec::new(); BUCKETS];
        for (rank, token) in (0u32..).zip(&tokens) {
            let [low, middle, high, _] = rank.to_le_bytes();
            let bucket = &mut buckets[bucket_of(token)];
            bucket.extend_from_slice(&[u8::try_from(token.len())?, low, middle, high]);
            bucket.extend_from_slice(token);
        }
        let mut start = u32::try_from(4 * (BUCKETS + 1))?;
        let mut table = start.to_le_bytes().to_vec();
        for bucket in &buckets {
            start += u32::try_from(bucket.len())?;
            table.extend_from_slice(&start.to_le_bytes());
        }
        table.extend(buckets.concat());
        if (0..).zip(&tokens).any(|(rank, token)| Ranks(&table).get(token) != Some(rank)) {
            return Err("a token cannot be read back from its table".into());
        }
        Ok(table)
    }

    /// Asks tiktoken's own regular expression library, so that both know the same Unicode version.
    fn classes() -> Result<String> {
        let mut changes = BTreeMap::from([(0, "Other")]);
        for (name, pattern) in CLASSES {
            let HirKind::Class(Class::Unicode(class)) = regex_syntax::parse(pattern)?.into_kind()
            else {
                return Err(format!("{pattern} is not a class of characters").into());
            };
            for range in class.ranges() {
                changes.insert(u32::from(range.start()), name);
                changes.entry(u32::from(range.end()) + 1).or_insert("Other");
            }
        }
        let rows: String = changes.iter().map(|(at, name)| format!("({at}, {name}),")).collect();
        Ok(format!("[{rows}]"))
    }
}

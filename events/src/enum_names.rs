//! The names of enums' variants, as text.

/// Gives a field-less enum its lower-case names, as JSON and the command spell them.
macro_rules! enum_names {
    ($type:ident, $what:literal, $($variant:ident = $name:literal),+ $(,)?) => {
        impl $type {
            /// Its name in JSON and on the command line.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Invalid;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $(if text.eq_ignore_ascii_case($name) { return Ok(Self::$variant); })+
                let names = [$($name),+].join(", ");
                Err($crate::Invalid::new(format!("the {} must be one of: {names}", $what)))
            }
        }
    };
}
pub(crate) use enum_names;

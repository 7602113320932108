//! Developers' decisions and conventions.

use crate::log::check;

#[test]
fn a_decision_is_a_fact_with_its_reason() {
    check(&[
        (
            &[
                "We use Prisma",
                "Let's go with Drizzle instead of Prisma, the cold start is too slow",
            ],
            &["User's ORM is Drizzle, because the cold start is too slow"],
        ),
        (
            &["We use Jest", "we chose Ava over Jest because it starts faster"],
            &["User's test framework is Ava, because it starts faster"],
        ),
        (&["We use npm", "no, use pnpm"], &["User's package manager is pnpm"]),
        (&["We've decided to use Terraform"], &["User provisions with Terraform"]),
        (&["We switched to Vite, the migration took a week"], &["User's build tool is Vite"]),
    ]);
}

#[test]
fn a_switch_replaces_whatever_did_that_job() {
    let (switch, queue) = ("Switch the queue to pg-boss", "User's message queue is pg-boss");
    check(&[
        (&["We use RabbitMQ", switch], &[queue]),
        (&["We use BullMQ for background jobs", switch], &[queue]),
        (&["Our queue is BullMQ", switch], &[queue]),
        (&["We use Docker", switch], &["User uses Docker", queue]),
        (
            &["We use Redis for the cache", "let's switch the cache to Dragonfly"],
            &["User uses Dragonfly for cache"],
        ),
        (
            &["We use Postgres", "Migrate the database to Hetzner"],
            &["User's database is Postgres", "User hosts on Hetzner for database"],
        ),
    ]);
}

#[test]
fn conventions_are_kept_in_the_users_words() {
    check(&[
        (&["Money is always i64 cents"], &["User's convention: Money is always i64 cents"]),
        (&["timestamps are stored in UTC"], &["User's convention: timestamps are stored in UTC"]),
        (&["Tests live in packages/api/test"], &["User keeps tests in packages/api/test"]),
        (
            &["Migrations go in db/", "migrations now go in `sql/migrations`"],
            &["User keeps migrations in sql/migrations"],
        ),
        (
            &["Stop using any in TypeScript, it hides bugs"],
            &["User's standing instruction: Stop using any in TypeScript, because it hides bugs"],
        ),
        (&["We use Jest", "Stop using Jest"], &["User's standing instruction: Stop using Jest"]),
    ]);
}

#[test]
fn everyday_choices_and_one_off_orders_are_no_decisions() {
    let texts = [
        "Let's go with black",
        "let's go with the fish instead of the steak",
        "Let's use Python to plot it",
        "Should we go with Drizzle instead of Prisma?",
        "Maybe let's use Redis",
        "Switch the language to French",
        "Change the title to Overview",
        "Traffic is always terrible",
        "The build is always broken",
        "The bug is in src/main.rs",
        "stop using that",
    ];
    check(&texts.each_ref().map(|text| (std::slice::from_ref(text), &[][..])));
}

#[test]
fn code_tells_of_no_unfinished_work() {
    for fence in ["```", "~~~"] {
        let text = format!("{fence}\n# TODO remove this\n{fence}\nThe webhook is not done yet.");
        assert_eq!(mnemolog_compactor::unfinished(&text), ["The webhook is not done yet."]);
    }
}

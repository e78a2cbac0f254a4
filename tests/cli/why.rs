//! `ktriage why`, and a link that a user's signature makes, on files.

use serde_json::json;
use tempfile::TempDir;

use crate::{gather::*, support::titles};

/// `api` panics, so `web` cannot call it. `mail` fails for a reason of its own, and `cart` is well.
fn shop() -> Input {
    gather()
        .complete(&["core Pod", "core Service"])
        .pod("api", looping(2, "Error"))
        .previous_log("api", PANIC)
        .service("api", "api")
        .dying("web", REFUSED)
        .dying("mail", "the ledger is out of balance")
        .pod("cart", running())
        .service("cart", "cart")
}

/// The last line ends with the folder's name, which is random.
fn without_folder(report: &str) -> &str {
    report.rsplit_once(" (").unwrap().0
}

#[test]
fn the_answer_has_only_the_cascade_that_the_object_is_in() {
    let shop = shop().log("cart", "11:30:00", "listening");
    for (object, verdict) in [("pod/api", "cause"), ("svc/api", "affected"), ("pods/web", "affected")] {
        let outcome = shop.run(&["why", "-o", "json", object]);
        let report = outcome.json();
        assert_eq!((outcome.code, &report["why"]["verdict"]), (1, &json!(verdict)), "{object}");
        assert_eq!(titles(&report), ["crash loop: boom in explode"], "{object}");
    }
    insta::assert_snapshot!(without_folder(&shop.run(&["why", "pod/web"]).stdout));
}

#[test]
fn an_object_looks_healthy_only_if_everything_was_read() {
    let unread = shop().run(&["why", "-o", "json", "svc/cart"]);
    assert_eq!((unread.code, &unread.json()["why"]["verdict"]), (3, &json!("unknown")));
    let read = ["api", "web", "mail", "cart"].iter().fold(shop(), |shop, pod| shop.log(pod, "11:30:00", "starting"));
    let outcome = read.run(&["why", "svc/cart"]);
    assert_eq!(outcome.code, 0, "{}", outcome.stdout);
    insta::assert_snapshot!(without_folder(&outcome.stdout));
    let by_hand = read.object("v1 Service", "shop/legacy", json!({})).run(&["why", "svc/legacy"]);
    assert!(by_hand.code == 3 && by_hand.stdout.contains("it has no selector"), "{}", by_hand.stdout);
}

#[test]
fn a_question_that_cannot_be_answered_says_why() {
    let shop = shop().object("v1 Service", "other/cart", json!({}));
    for (object, complaint) in [
        ("web", "web is not KIND/NAME"),
        ("pod/a,b", "is not KIND/NAME"),
        ("gadget/web", "no kind is called gadget"),
        ("svc/api-v2", "There is service shop/api"),
        ("svc/cart", "Choose one with -n"),
        ("secret/web", "Secrets are never read"),
    ] {
        let outcome = shop.run(&["why", object]);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (2, ""), "{object}");
        assert!(outcome.stderr.contains(complaint), "{object}: {}", outcome.stderr);
    }
}

#[test]
fn a_signature_links_to_the_object_that_it_is_about_only_if_that_is_at_fault() {
    let signatures = TempDir::new().unwrap();
    let signature = r#"[[signature]]
        id = "topic-gone"
        title = "it cannot publish to {topic}"
        cause = "The broker does not have that topic."
        text = 'no partitions for (?<topic>\S+)'
        about = { kind = "Topic.example.com", name = "{topic}" }"#;
    std::fs::write(signatures.path().join("mine.toml"), signature).unwrap();
    let scan = |ready: &str| {
        let topic = reporting(&condition(ready, "Reconciled", "the replication factor is 5"));
        let input =
            gather().object("example.com/v1 Topic", "shop/orders", topic).dying("web", "no partitions for orders");
        input.run(&["scan", "-o", "json", "--signatures", signatures.path().to_str().unwrap()]).json()
    };
    assert_eq!(titles(&scan("Ready=True")), ["crash loop: it cannot publish to orders"]);
    let report = scan("Ready=False");
    assert_eq!(titles(&report), ["Topic has Ready=False: the replication factor is 5"]);
    assert_eq!(
        report["findings"][0]["symptoms"][0]["via"],
        "signature topic-gone says that it is about topic shop/orders"
    );
}

#[test]
fn what_is_starting_or_says_nothing_is_neither_healthy_nor_at_fault() {
    let starting = reporting(&condition("Ready=False", "Provisioning", ""));
    let input = gather().object("example.com/v1 Topic", "shop/new", starting).object(
        "example.com/v1 Topic",
        "shop/mute",
        json!({}),
    );
    for (object, verdict) in [("topic/new", "waiting"), ("Topic.v1.example.com/mute", "unknown")] {
        let outcome = input.run(&["why", "-o", "json", object]);
        assert_eq!((outcome.code, &outcome.json()["why"]["verdict"]), (3, &json!(verdict)), "{object}");
    }
}

#[test]
fn a_webhook_that_fails_open_is_reported_only_when_asked_about() {
    let client = json!({"service": {"namespace": "shop", "name": "gone"}});
    let webhooks =
        json!({"webhooks": [{"name": "add.example.com", "failurePolicy": "Ignore", "clientConfig": client}]});
    let kind = "admissionregistration.k8s.io/v1 MutatingWebhookConfiguration";
    let input = gather().complete(&["core Service"]).object(kind, "add", webhooks);
    assert_eq!(titles(&input.run(&["scan", "-o", "json"]).json()), [""; 0]);
    assert_eq!(
        titles(&input.run(&["why", "-o", "json", "mutatingwebhookconfiguration/add"]).json()),
        ["webhook add.example.com is being skipped: its Service shop/gone does not exist"]
    );
}

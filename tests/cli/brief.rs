//! `scan --brief`.

use serde_json::json;

use crate::{
    gather::{REFUSED, gather, looping, running},
    support::{Outcome, ktriage},
};

#[test]
fn it_has_each_cause_what_it_breaks_since_when_and_the_next_step() {
    let input = gather()
        .complete(&["core Pod", "core Service"])
        .pod("quiet", running())
        .pod("api", looping(1, "Error"))
        .service("api", "api");
    let input = input.previous_log("api", "ERROR bad token=abcdef123456 <b>").dying("web", REFUSED);
    let brief = input.run(&["scan", "--brief"]);
    assert_eq!(brief.code, 1);
    insta::assert_snapshot!(brief.stdout.split_once("\n\n").unwrap().1);

    let markdown = input.run(&["scan", "--brief", "-o", "markdown"]).stdout;
    assert!(
        markdown.contains("**Breaks:** web") && !markdown.contains("<b>") && !markdown.contains("abcdef"),
        "{markdown}"
    );
    let json = input.run(&["scan", "--brief", "-o", "json"]).json();
    assert_eq!(json["pods"], json!([]));
    assert!(
        json["findings"]
            .as_array()
            .unwrap()
            .iter()
            .all(|own| own["severity"] != "info" && own["evidence"][2].is_null())
    );
}

#[test]
fn it_has_the_notes_of_a_recording_and_fits_a_chat_message() {
    let run = |format| Outcome::of(&mut ktriage(&["scan", "--brief", "-o", format, "tests/recordings/version-1.ktr"]));
    let (text, json) = (run("text").stdout, run("json").json());
    let author = json["notes"][0]["author"].as_str().unwrap();
    assert!(text.contains(&format!("Note: {author} at ")) && text.len() < 4000, "{text}");
}

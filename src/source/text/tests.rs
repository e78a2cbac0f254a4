//! However a log was wrapped, and however its bytes arrive, the program's own lines come out.

use std::{io::Read, ops::ControlFlow};

use proptest::prelude::*;

use crate::model::{LogEvent, Observation, Time};

/// Gives out its bytes in pieces of these sizes.
struct ChunkedReader<'a, I>(&'a [u8], I);

impl<I: Iterator<Item = usize>> Read for ChunkedReader<'_, I> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let size = self.1.next().unwrap_or(usize::MAX).min(buffer.len());
        self.0.read(&mut buffer[..size])
    }
}

/// Each line's source, time and text.
fn read(bytes: &[u8], sizes: &[usize]) -> Vec<(String, Option<Time>, String)> {
    let mut all = Vec::new();
    super::read("file", ChunkedReader(bytes, sizes.iter().copied().cycle()), &mut |observation| {
        if let Observation::Log(stream, LogEvent::Lines(lines)) = observation {
            let source = format!("{}/{}", stream.container.pod.name, stream.container.name);
            all.extend(lines.iter().map(|line| (source.clone(), line.time, line.text.to_owned())));
        }
        ControlFlow::Continue(())
    });
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}

fn texts(text: &str) -> Vec<String> {
    read(text.as_bytes(), &[]).into_iter().map(|(.., text)| text).collect()
}

#[test]
fn every_prefix_comes_off() {
    const LINES: [&str; 4] = ["panic: boom", "goroutine 1 [running]:", "main.main()", "\t/src/main.go:9 +0x2f"];
    for prefix in [
        "2024-03-13T15:41:16.899136935Z ",
        "2024-03-13T15:41:16.899+05:30 stderr F ",
        "[pod/web-0/app] ",
        "[pod/web-0/app] 2024-03-13T15:41:16.899136935Z ",
        "web-6c5d7f8b9d-x2x4z app ",
        "shop web-0 app ",
        "shop/web-0 app ",
        "\x1b[32mweb-0\x1b[0m \x1b[33mapp\x1b[0m ",
        "Apr 03 09:26:35 node-a kubelet[9519]: ",
        "  |   | 2021-02-06 01:06:23 | ",
        "2021-02-06 01:06:23.108\t",
        "Feb 6, 2021 @ 01:06:23.108\t",
        "web-1  | ",
        "> ",
        ">",
        ">> ",
        "  > ",
        "    #\t",
        "# ",
        "#:",
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            let numbered = LINES
                .iter()
                .zip(98..)
                .flat_map(|(line, number)| [prefix.replace('#', &number.to_string()), format!("{line}{ending}")]);
            assert_eq!(texts(&numbered.collect::<String>()), LINES, "{prefix:?}");
        }
    }
}

#[test]
fn a_programs_own_beginnings_stay() {
    let lines = [
        "2023-09-12T13:00:02Z ERROR failed",
        "2022-04-21 18:22:25 INFO up",
        ">>> starting",
        "404 page not found",
        "kube-proxy starting up",
        "   0: rust_begin_unwind",
    ];
    assert_eq!(texts(&lines.join("\n")), lines);
}

#[test]
fn partial_records_are_joined_and_pods_are_kept_apart() {
    let time = "2024-03-13T15:41:16.899136935Z";
    assert_eq!(
        texts(&format!("{time} stdout P one \n{time} stderr F other\n{time} stdout F line\n{time} stdout P cut")),
        ["other", "one line", "cut"]
    );
    assert_eq!(texts("[pod/b/c] 1\n[pod/a/c] 2\n[pod/b/c] 3\nno prefix"), ["2", "1", "3", "no prefix"]);
    assert_eq!(texts(r#"{"log":"panic: boom\n","stream":"stderr","time":"2024-03-13T15:41:16.8Z"}"#), ["panic: boom"]);
}

#[test]
fn a_pretty_printed_record_becomes_one_line_and_other_json_stays() {
    let record = "{\n  \"level\": \"fatal\",\n  \"err\": {\n    \"stack\": \"a\\nb\"\n  }\n}\nnext";
    assert_eq!(texts(record), [r#"{"level":"fatal","err":{"stack":"a\nb"}}"#, "next"]);
    for text in ["{\n  \"port\": 80\n}", "{\n  \"level\": \"info\",\npanic: boom", "{\n  \"msg\": \"cut"] {
        assert_eq!(texts(text), text.lines().collect::<Vec<_>>());
    }
}

fn log_like_bytes() -> impl Strategy<Value = Vec<u8>> {
    const PIECES: [&str; 38] = [
        "\n",
        "\n",
        "\r",
        "\t",
        " ",
        "\"",
        "\\n",
        "\\",
        "é",
        "\x1b[",
        "\0",
        "panic: ",
        "fatal error: ",
        " [recovered]",
        "goroutine 1 [running]:",
        "main.f(0x1)",
        "/a/b.go:1",
        "created by ",
        "E0102 15:04:05.000000 1 a.go:1] ",
        "Observed a panic",
        "{\"level\":\"error\",",
        "Recovered from panic",
        "2024-03-13T15:41:16.899136935Z ",
        "stderr P ",
        "[pod/a/b] ",
        "thread 'main' panicked at ",
        "Traceback (most recent call last):",
        "Exception in thread \"main\" ",
        "Caused by: a.B",
        "no such host",
        "TypeError: ",
        "\n    at f (/a.js:1:2)\n",
        "\n/a.js:1\nx\n^\n",
        "Unhandled exception. a.BException: ",
        "\na.rb:1:in 'f': x (E)\n",
        "PHP Fatal error: ",
        "\nStack trace:\n",
        "\n{\n",
    ];
    let piece = prop_oneof![4 => prop::sample::select(&PIECES[..]).prop_map(|piece| piece.as_bytes().to_vec()), 1 => prop::collection::vec(any::<u8>(), 0..4)];
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn any_bytes_in_any_pieces_give_the_same_inert_lines(bytes in log_like_bytes(), sizes in prop::collection::vec(1..40_usize, 1..5)) {
        let whole = read(&bytes, &[]);
        prop_assert_eq!(&read(&bytes, &sizes), &whole);
        prop_assert!(whole.iter().all(|(.., text)| !text.contains(|character: char| character.is_control() && character != '\t')));
    }

    #[test]
    fn any_batching_gives_the_same_records_and_a_later_crash_is_never_hidden(bytes in log_like_bytes(), batch in 1..6_usize) {
        use crate::analysis::{Analyzer, Cause, signature::Origin, tests::CATALOGUE};
        let input = [&bytes[..], b"\n\nI0102 15:04:05.000000 1 a.go:1] up\ngoroutine 1 [running]:\nmain.g()\npanic: the real one\n\ngoroutine 9 [running]:\nmain.last()\n\t/m.go:1"].concat();
        let lines = read(&input, &[]);
        let analyse = |batch: usize| {
            let mut analyzer = Analyzer::new(CATALOGUE.clone(), Origin::default());
            let (mut tags, mut settled, mut unsettled) = (Vec::new(), Vec::new(), Vec::new());
            for chunk in lines.chunks(batch) {
                let analysis = analyzer.feed(&chunk.iter().map(|(_, time, text)| crate::model::Line { time: *time, text }).collect());
                tags.extend(analysis.tags);
                settled.extend(analysis.matches);
                unsettled = analysis.unsettled.unwrap_or(unsettled);
            }
            let crashes = settled.into_iter().chain(unsettled).filter_map(|found| if let Cause::Crash(crash, _) = found.cause { Some(crash) } else { None });
            (tags, crashes.collect::<Vec<_>>())
        };
        let whole = analyse(usize::MAX);
        prop_assert!(whole.1.iter().any(|crash| crash.message == "the real one"));
        prop_assert_eq!(analyse(batch), whole);
    }
}

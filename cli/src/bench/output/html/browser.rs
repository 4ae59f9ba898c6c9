//! Opens the page in a real browser, and asks that what it shows.

use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use super::markup::page;
use crate::bench::report::tests::report;

const NAME: &str = "</title></h1><img src=x> \"Gerät\" & <script>document.write(1)</script>";

/// It lays the page out as wide as a phone, and then replaces the document with its findings.
const PROBE: &str = "<script>onload = () => {
    const all = selector => [...document.querySelectorAll(selector)];
    document.body.style.width = '360px';
    const plot = all('main svg')[0].getBoundingClientRect();
    const isInside = element => {
        const box = element.getBoundingClientRect();
        return box.width > 0 && box.left >= plot.left && box.right <= plot.right
            && box.top >= plot.top && box.bottom <= plot.bottom;
    };
    const findings = {
        title: document.title,
        heading: all('h1')[0].textContent,
        scripts: all('script').length,
        outside: all('[src], [href]:not([href^=data])').length
            + performance.getEntriesByType('resource').length,
        points: all('main svg circle').filter(isInside).length,
        sizes: all('main svg text').filter(isInside).map(text => text.textContent.trim())
            .filter(text => text.endsWith('iB')),
        winners: all('td.winner').map(cell => cell.firstChild.textContent.trim()),
        overflows: document.body.scrollWidth > 360,
    };
    document.body.textContent = '@@' + new TextEncoder().encode(JSON.stringify(findings)) + '@@';
};</script>";

fn browser() -> Option<Command> {
    let names = ["chromium", "google-chrome", "chromium-browser"];
    let works = |name: &&str| {
        Command::new(name).arg("--version").output().is_ok_and(|output| output.status.success())
    };
    let mut command = Command::new(names.into_iter().find(works)?);
    command.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    // It refuses to start its sandbox as root.
    if Command::new("id").arg("-u").output().is_ok_and(|output| output.stdout == b"0\n") {
        command.arg("--no-sandbox");
    }
    Some(command)
}

#[test]
fn a_browser_shows_the_plot_and_keeps_the_device_name_as_text() {
    let Some(mut browser) = browser() else {
        assert!(env::var("CI").as_deref() != Ok("true"), "Chromium is not installed");
        // The test harness would hide `eprintln!`.
        let message = b"skipped: the page in a browser, since Chromium is not installed\n";
        return std::io::Write::write_all(&mut std::io::stderr(), message).unwrap();
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.html");
    fs::write(&path, page(&report(NAME)).unwrap() + PROBE).unwrap();
    let profile = format!("--user-data-dir={}", folder.path().join("profile").display());
    let output =
        browser.args([&profile, "--timeout=60000", "--dump-dom"]).arg(&path).output().unwrap();

    let document = String::from_utf8_lossy(&output.stdout);
    let bytes = document.split("@@").nth(1).unwrap_or_else(|| panic!("{output:?}"));
    let bytes = Vec::from_iter(bytes.split(',').map(|byte| byte.parse::<u8>().expect(&document)));
    let expected = json!({
        "title": format!("usm bench: {NAME}"),
        "heading": format!("Which memory on {NAME}?"),
        "scripts": 1,
        "outside": 0,
        "points": 10,
        "sizes": ["4 KiB", "16 KiB"],
        "winners": ["10.0 µs", "200 µs"],
        "overflows": false,
    });
    assert_eq!(serde_json::from_slice::<Value>(&bytes).unwrap(), expected);
}

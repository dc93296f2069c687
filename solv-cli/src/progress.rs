//! Standard error: messages, and a bar that shows only on a terminal.

use std::fmt::Display;
use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

/// Work that ends sooner than this needs no bar.
const PATIENCE: Duration = Duration::from_millis(400);

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Prints a line above any bar. Control characters from a user's file do not reach the terminal.
pub fn say(message: impl Display) {
    let line = message.to_string().replace(char::is_control, " ");
    // With standard error closed there is nobody to tell.
    BARS.suspend(|| writeln!(std::io::stderr(), "{line}").ok());
}

/// A progress bar, cleared when it is dropped.
pub struct Bar {
    bar: ProgressBar,
    start: Instant,
}

impl Bar {
    pub fn new() -> Self {
        let bar = BARS.add(ProgressBar::no_length().with_finish(ProgressFinish::AndClear));
        Self { bar, start: Instant::now() }
    }

    /// Shows how far a stage of known length has come.
    pub fn show(&self, stage: &str, done: usize, total: usize) {
        self.draw("{msg:32} [{bar:30}] {pos}/{len}  {elapsed}", stage, done, total);
    }

    /// Shows a count whose end is not known.
    pub fn count(&self, things: &str, done: usize) {
        self.draw("{spinner} {human_pos} {msg}  {elapsed}", things, done, 0);
    }

    fn draw(&self, template: &str, message: &str, done: usize, total: usize) {
        if self.start.elapsed() < PATIENCE {
            return;
        }
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.bar.set_style(style.progress_chars("=> "));
        }
        self.bar.set_message(message.to_owned());
        self.bar.set_length(total as u64);
        self.bar.set_position(done as u64);
    }
}

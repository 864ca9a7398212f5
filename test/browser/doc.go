// Package browser tests the status page in headless Chromium, with a real master and
// real minions on loopback. Its tests need the build tag "browser", and chromium on PATH.
package browser

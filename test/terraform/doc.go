// Package terraform tests the modules in deploy/terraform. The tests that run
// tofu are behind the build tag terraform; "make terraform" runs them.
package terraform

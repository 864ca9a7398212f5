// Package packages tests the scripts in deploy/packages. The packages themselves
// are tested in the lab.
package packages

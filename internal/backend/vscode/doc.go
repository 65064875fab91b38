// Package vscode is the backend for the terminals of VS Code and Cursor. Each
// window runs the extension in editors/vscode, and serves on a socket of its own.
package vscode

// This file alone is built for Windows too, where the backend is only named.

// Name is the backend's name.
const Name = "vscode"

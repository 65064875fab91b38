package vscode

// This file alone is built for Windows too, where the backend is only named.

// Name is the backend's name.
const Name = "vscode"

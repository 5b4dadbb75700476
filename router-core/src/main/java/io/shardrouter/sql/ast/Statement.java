package io.shardrouter.sql.ast;

/** The root of a tree. */
public sealed interface Statement extends Node permits Query, Write, Ddl, Command {}

//! What the grammars' many kinds of node come down to.

use lockgate_syntax::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A class, a module or the like.
    Group,
    Function,
    /// A function without a name, or a block that is given to a call.
    Closure,
    /// A decorator or an attribute that stands before its item, and not inside it.
    Annotation,
    /// Python's item together with its decorators.
    Decorated,
    Block,
    If,
    Else,
    Ternary,
    Switch,
    Case,
    Loop,
    Try,
    Catch,
    With,
    Return,
    Throw,
    /// The `assert` statement of Python and Java.
    Assert,
    Assign,
    Call,
    Arguments,
    TypeArguments,
    /// What a Rust macro is given, which no grammar reads.
    MacroInput,
    Binary,
    Unary,
    List,
    /// A key or a parameter's name, with its value.
    Pair,
    /// With one child, it means what the child means: parentheses, `await`, an expression as a statement.
    Wrapper,
    Name,
    Text,
    Number,
    Comment,
    /// Gets no node. Its children belong to its parent.
    Transparent,
    Other,
}

impl Shape {
    #[rustfmt::skip]
    pub(super) fn of(language: Language, kind: &str) -> Self {
        let ruby = language == Language::Ruby;
        match kind {
            "block" if ruby => Self::Closure,
            "string_literal" | "string" | "raw_string_literal" | "interpreted_string_literal" | "template_string"
            | "char_literal" | "character_literal" | "rune_literal" | "regex" | "verbatim_string_literal"
            | "interpolated_string_expression" | "multiline_string_literal" | "encapsed_string" | "heredoc" | "nowdoc"
            | "heredoc_body" | "bare_string" | "jsx_text" | "text" => Self::Text,
            "integer" | "float" | "number" | "integer_literal" | "float_literal" | "int_literal" | "real_literal"
            | "number_literal" | "decimal_integer_literal" | "hex_integer_literal"
            | "decimal_floating_point_literal" => Self::Number,
            "comment" | "line_comment" | "block_comment" => Self::Comment,
            "variable_name" | "simple_symbol" => Self::Name,
            "class_definition" | "class_declaration" | "abstract_class_declaration" | "class" | "module" | "mod_item"
            | "impl_item" | "trait_item" | "trait_declaration" | "object_declaration" | "interface_declaration"
            | "record_declaration" => Self::Group,
            "function_definition" | "function_declaration" | "generator_function_declaration" | "function_item"
            | "method_declaration" | "method_definition" | "method" | "singleton_method" => Self::Function,
            "arrow_function" | "function_expression" | "generator_function" | "lambda" | "lambda_expression"
            | "lambda_literal" | "closure_expression" | "func_literal" | "do_block" | "anonymous_function" => Self::Closure,
            "attribute_item" | "decorator" => Self::Annotation,
            "decorated_definition" => Self::Decorated,
            "block" | "statement_block" | "compound_statement" | "body_statement" | "block_body" | "then" | "do"
            | "declaration_list" | "class_body" | "enum_class_body" | "finally_clause" | "ensure" => Self::Block,
            "if_statement" | "if_expression" | "if" | "unless" | "if_modifier" | "unless_modifier" | "elif_clause"
            | "elsif" | "else_if_clause" => Self::If,
            "else_clause" | "else" => Self::Else,
            "conditional_expression" | "ternary_expression" | "conditional" => Self::Ternary,
            "switch_statement" | "switch_expression" | "expression_switch_statement" | "type_switch_statement"
            | "select_statement" | "match_statement" | "match_expression" | "when_expression" | "case" => Self::Switch,
            "switch_case" | "switch_default" | "expression_case" | "type_case" | "communication_case" | "default_case"
            | "case_clause" | "match_arm" | "when_entry" | "when" | "switch_section" | "switch_rule"
            | "switch_block_statement_group" | "switch_expression_arm" | "case_statement" | "default_statement"
            | "match_conditional_expression" => Self::Case,
            "for_statement" | "for_in_statement" | "enhanced_for_statement" | "foreach_statement" | "for_expression"
            | "while_statement" | "while_expression" | "loop_expression" | "do_statement" | "do_while_statement" | "for"
            | "while" | "until" => Self::Loop,
            "try_expression" if language == Language::Kotlin => Self::Try,
            "try_statement" | "try_with_resources_statement" | "begin" => Self::Try,
            "catch_clause" | "catch_block" | "except_clause" | "rescue" => Self::Catch,
            "with_statement" => Self::With,
            "return_statement" | "return_expression" | "return" | "next" => Self::Return,
            "throw_statement" | "throw_expression" | "raise_statement" => Self::Throw,
            "assert_statement" => Self::Assert,
            "assignment" | "assignment_expression" | "assignment_statement" | "short_var_declaration" | "const_spec"
            | "var_spec" | "variable_declarator" | "let_declaration" | "const_item" | "static_item"
            | "property_declaration" => Self::Assign,
            "call" | "call_expression" | "method_invocation" | "invocation_expression" | "function_call_expression"
            | "member_call_expression" | "scoped_call_expression" | "macro_invocation" => Self::Call,
            "arguments" | "argument_list" | "value_arguments" | "annotation_argument_list"
            | "attribute_argument_list" => Self::Arguments,
            "type_arguments" | "type_argument_list" => Self::TypeArguments,
            "token_tree" => Self::MacroInput,
            "binary_expression" | "binary" | "binary_operator" | "boolean_operator" | "comparison_operator"
            | "infix_expression" | "in_expression" | "instanceof_expression" => Self::Binary,
            "unary_expression" | "unary" | "unary_operator" | "not_operator" | "prefix_unary_expression"
            | "unary_op_expression" => Self::Unary,
            "list" | "tuple" | "set" | "dictionary" | "array" | "object" | "hash" | "string_array" | "literal_value"
            | "array_expression" | "tuple_expression" | "array_creation_expression" | "array_initializer"
            | "element_value_array_initializer" | "collection_literal" | "collection_expression" => Self::List,
            "pair" | "keyword_argument" | "keyed_element" | "element_value_pair" => Self::Pair,
            "expression_statement" | "parenthesized_expression" | "parenthesized_statements" | "expression_list"
            | "await" | "await_expression" | "reference_expression" | "argument" | "value_argument" | "literal_element"
            | "array_element_initializer" | "annotated_lambda" | "function_body" | "arrow_expression_clause"
            | "with_clause" | "with_item" | "case_pattern" | "match_pattern" | "variable_declaration" => Self::Wrapper,
            "statement_list" | "switch_body" | "switch_block" | "match_block" => Self::Transparent,
            _ => Self::Other,
        }
    }

    /// Whether its children are statements.
    pub fn holds_statements(self) -> bool {
        use Shape::*;
        matches!(self, Block | Function | Closure | If | Else | Switch | Case | Loop | Try | Catch | With)
    }
}

/// What a node is to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Name,
    Body,
    Condition,
    Alternative,
    Other,
}

impl Field {
    pub(super) fn of(name: &str) -> Self {
        match name {
            "name" => Self::Name,
            "body" | "consequence" => Self::Body,
            "condition" => Self::Condition,
            "alternative" => Self::Alternative,
            _ => Self::Other,
        }
    }
}

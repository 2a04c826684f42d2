import { z } from 'zod';

export const identifier = z.string().min(1).max(255).optional();

export const plainText = (max: number) =>
  z.strictObject({ type: z.literal('plain_text'), text: z.string().min(1).max(max), emoji: z.boolean().optional() });

const mrkdwn = (max: number) =>
  z.strictObject({ type: z.literal('mrkdwn'), text: z.string().min(1).max(max), verbatim: z.boolean().optional() });

export const anyText = (max: number) => z.discriminatedUnion('type', [plainText(max), mrkdwn(max)]);

const style = z.enum(['primary', 'danger']).optional();

const confirm = z.strictObject({
  title: plainText(100),
  text: anyText(300),
  confirm: plainText(30),
  deny: plainText(30),
  style,
});

// Slack's typings allow a value of 75 characters and its newer pages 150; the lower limit is safe under both.
const option = z.strictObject({
  text: anyText(75),
  value: z.string().min(1).max(75),
  description: anyText(75).optional(),
  url: z.string().max(3000).optional(),
});

const control = { action_id: identifier, confirm: confirm.optional() };

const button = z.strictObject({
  type: z.literal('button'),
  ...control,
  text: plainText(75),
  value: z.string().min(1).max(2000).optional(),
  url: z.string().max(3000).optional(),
  accessibility_label: z.string().max(75).optional(),
  style,
});

const staticSelect = z.strictObject({
  type: z.literal('static_select'),
  ...control,
  placeholder: plainText(150).optional(),
  options: z
    .array(option.extend({ text: plainText(75) }))
    .min(1)
    .max(100),
  initial_option: option.optional(),
});

const choice = <Type extends string>(type: Type, maxOptions: number) =>
  z.strictObject({
    type: z.literal(type),
    ...control,
    options: z.array(option).min(1).max(maxOptions),
    initial_option: option.optional(),
    initial_options: z.array(option).optional(),
  });

const textInput = z.strictObject({
  type: z.literal('plain_text_input'),
  action_id: identifier,
  placeholder: plainText(150).optional(),
  initial_value: z.string().max(3000).optional(),
  multiline: z.boolean().optional(),
  focus_on_load: z.boolean().optional(),
  min_length: z.int().min(0).max(3000).optional(),
  max_length: z.int().min(1).max(3000).optional(),
});

export const image = z.strictObject({
  type: z.literal('image'),
  image_url: z.string().max(3000),
  alt_text: z.string().min(1).max(2000),
});

const pickers = [staticSelect, choice('radio_buttons', 10), choice('checkboxes', 10)] as const;
export const actionElement = z.discriminatedUnion('type', [button, choice('overflow', 5), ...pickers]);
export const inputElement = z.discriminatedUnion('type', [textInput, ...pickers]);

export type ActionElement = z.infer<typeof actionElement>;
export type InputElement = z.infer<typeof inputElement>;
export type Confirm = z.infer<typeof confirm>;

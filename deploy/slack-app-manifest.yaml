# Slack: Create New App, then "From a manifest". One app serves every cluster.
display_information:
  name: Unpend
  description: Explains why Kubernetes pods are Pending, and fixes it on approval.
  background_color: '#1f2a44'
features:
  bot_user:
    display_name: Unpend
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  shortcuts:
    - name: Explain this
      type: message
      callback_id: explain_message
      description: Explain the kubectl output in this message
  slash_commands:
    - command: /pending
      description: Explain why a pod is Pending
      usage_hint: '[name] [-n namespace] | check | drain | capacity | paste | help'
      should_escape: false
oauth_config:
  scopes:
    bot:
      - commands
      - chat:write
      # To be asked inside a thread, where slash commands do not work.
      - app_mentions:read
      # For the asker's language, and to tell a colleague from an outsider.
      - users:read
      # Only needed when an approver is a user group.
      - usergroups:read
      # Optional. Used only after a time-out, to find the bot's own message rather than post it twice.
      - channels:history
      - groups:history
      # Optional. To be asked in the app's Messages tab.
      - im:history
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - message.im
  org_deploy_enabled: false
  token_rotation_enabled: false
